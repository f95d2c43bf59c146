// Opens a Word file, a deck or a workbook with the drawing library. It is given no fonts, so it asks no site for any.

import { chartEx } from "../library/chart-ex.mjs";
import { math } from "../library/math.mjs";
import { regionMap } from "../library/region-map.mjs";
import { threeD } from "../library/three-d.mjs";
import { tiff } from "../library/tiff.mjs";

const ENGINES = { docx: "DocxDocument", pptx: "PptxPresentation", xlsx: "XlsxWorkbook" };
const OPTIONS = {
  chartEx,
  math,
  regionMap,
  threeD,
  tiff,
  cjkFallback: "sc",
  showTrackedChanges: true,
  xlsxWorksheetLimits: { maxRows: 1_048_576, maxCells: 2_000_000, maxOwnedUtf8Bytes: 2 ** 27, maxJsonBytes: 2 ** 28 },
};

// Returns the library's module for this kind of file, and the parsed file.
export async function open(kind, bytes) {
  const library = await import(`../library/${kind}.mjs`);
  return { library, file: await library[ENGINES[kind]].load(bytes, OPTIONS) };
}
