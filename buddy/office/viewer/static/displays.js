// One way to display each kind of content. Each fills an element, and returns { zoomIn, zoomOut, destroy }.

const ZOOM_STEP = 1.25;
const SHARE_BESIDE_COMMENTS = 0.72;
// A document's links lead nowhere, since following one would tell another site that the file was opened.
const OPTIONS = { comments: true, enableHyperlinks: false, enableTextSelection: true };

const VIEWERS = {
  docx: (library, ...given) => library.DocxScrollViewer.fromDocument(...given, { ...OPTIONS, showTrackedChanges: true }),
  pptx: (library, ...given) => library.PptxScrollViewer.fromPresentation(...given, { ...OPTIONS, hiddenSlideMode: "dim" }),
  xlsx: (library, ...given) => library.XlsxViewer.fromWorkbook(...given, { ...OPTIONS, showZoomSlider: false, hiddenSheetMode: "dim" }),
};

function hasComments(file) {
  const ofSlides = Array.from({ length: file.slideCount ?? 0 }, (_, index) => file.getComments(index));
  return (file.comments ?? ofSlides.flat()).length > 0;
}

// The library fits only the page to the width, and adds the comments' margin later, out of sight.
function bringCommentsIntoView(viewer, element) {
  viewer.setScale(viewer.getScale() * SHARE_BESIDE_COMMENTS);
  const watcher = new MutationObserver(() => {
    const scroller = [...element.querySelectorAll("div")].find((part) => part.style.overflow === "auto");
    if (scroller?.scrollWidth > scroller?.clientWidth) {
      scroller.scrollLeft = scroller.scrollWidth;
      watcher.disconnect();
    }
  });
  watcher.observe(element, { childList: true, subtree: true });
}

async function office(element, { kind, data }) {
  const { open } = await import("./engines.js");
  const bytes = await (await fetch(`data:application/zip;base64,${data}`)).arrayBuffer();
  const { library, file } = await open(kind, bytes);
  const viewer = VIEWERS[kind](library, element, file);
  if (hasComments(file)) bringCommentsIntoView(viewer, element);
  return {
    zoomIn: () => viewer.zoomIn(),
    zoomOut: () => viewer.zoomOut(),
    destroy() {
      viewer.destroy();
      file.destroy();
    },
  };
}

function scroller(element, destroy = () => {}) {
  let steps = 0;
  const zoom = (by) => {
    element.style.setProperty("--zoom", ZOOM_STEP ** (steps += by));
    element.classList.toggle("-zoomed", steps !== 0);
  };
  element.classList.add("scroller");
  return { zoomIn: () => zoom(1), zoomOut: () => zoom(-1), destroy };
}

// `pagesFrom` fetches further pages, which it does as the last one comes into view.
function pages(element, content, pagesFrom) {
  let following;
  const watcher = new IntersectionObserver(async (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    watcher.disconnect();
    add(await pagesFrom(following));
  });
  async function add({ pictures = [], next }) {
    const images = pictures.map((src) => element.appendChild(Object.assign(new Image(), { src })));
    await Promise.allSettled(images.map((image) => image.decode())); // until then they have no height
    if ((following = next)) watcher.observe(images.at(-1));
  }
  add(content);
  return scroller(element, () => watcher.disconnect());
}

function text(element, content) {
  element.appendChild(document.createElement("pre")).textContent = content.text;
  return scroller(element);
}

export const DISPLAYS = { docx: office, pptx: office, xlsx: office, pages, text };
