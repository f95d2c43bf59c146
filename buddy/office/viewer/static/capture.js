// Draws pictures of a document on the server's orders. The other end is capture.py.

const SHEET_ZOOM = 2;
const post = (route, body) => fetch(`../${route}`, { method: "POST", body });

const PAINTERS = {
  docx({ file }, canvas, { index, side }) {
    const { widthPt, heightPt } = file.pageSize(index);
    const width = side * Math.min(widthPt / heightPt, 1);
    return file.renderPage(canvas, index, { width, dpr: 1, showTrackedChanges: true });
  },

  pptx({ file }, canvas, { index, side }) {
    return file.renderSlide(canvas, index, { width: side * Math.min(file.slideWidth / file.slideHeight, 1), dpr: 1 });
  },

  // Only a viewer can tell how large the cells are.
  async xlsx({ library, file }, canvas, { index, side, top, left, bottom, right }) {
    const ruler = library.XlsxSheetViewer.fromWorkbook(document.getElementById("ruler"), file);
    await ruler.goToSheet(index);
    const corners = [[1, 1], [top, left], [bottom, right]];
    const [origin, first, last] = corners.map(([row, col]) => ruler.getCellViewportRect({ row, col }));
    const isMirrored = (await file.getWorksheet(index)).rightToLeft;
    const width = isMirrored
      ? ruler.canvasElement.clientWidth - origin.x - origin.width + first.x + first.width - last.x
      : origin.x + last.x + last.width - first.x;
    const height = origin.y + last.y + last.height - first.y;
    const cells = { row: top, col: left, rows: bottom - top + 1, cols: right - left + 1 };
    const dpr = Math.min(side / Math.max(width, height), SHEET_ZOOM);
    await file.renderViewport(canvas, index, cells, { width, height, dpr, freezeRows: 0, freezeCols: 0 });
  },
};

try {
  const { open } = await import("./engines.js");
  const kind = location.hash.slice(1);
  const opened = await open(kind, await (await post("document")).arrayBuffer());
  let outcome = opened.file.pageCount ?? opened.file.slideCount ?? opened.file.sheetCount;
  for (let order; (order = await (await post("done", outcome)).json()); ) {
    const canvas = document.createElement("canvas");
    await PAINTERS[kind](opened, canvas, order);
    outcome = await (await fetch(canvas.toDataURL())).blob(); // toBlob would wait for the page to be idle
  }
} catch (error) {
  post("failed", error.message);
}
