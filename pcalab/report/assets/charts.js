// Plots that follow the width of the screen or the paper.

const PAPER_WIDTH = 660; // of A4 or Letter, within the margins
const CONFIG = { displaylogo: false, scrollZoom: false, modeBarButtons: [["zoom2d", "pan2d", "resetViews"]] };
const LEGEND = {
  orientation: "h", yref: "container", yanchor: "bottom", y: 0, x: 0, xref: "container",
  itemsizing: "constant", maxheight: 2000, font: { size: 11 },
};
const charts = [];
let printing = false;

class Chart {
  // `describe()` gives {data, layout, names}.
  constructor(element, describe) {
    Object.assign(this, { element, describe, legendHeight: 0 });
    charts.push(this);
    // Plotly would take a swipe for a zoom. A tap still reaches it, as a click.
    for (const type of ["touchstart", "touchmove", "touchend"]) {
      element.addEventListener(type, (event) => event.stopPropagation(), { capture: true, passive: true });
    }
    this.draw();
    element.on("plotly_relayout", (changes) => changes.annotations || this.placeNames());
    new ResizeObserver(() => printing || element.clientWidth === this.width || this.draw()).observe(element);
    this.offerDownloads(element.closest("figure").querySelector("figcaption"));
  }

  draw() {
    const { data, layout: own, names = [] } = this.describe();
    const layout = structuredClone(own);
    this.element.querySelector(".still")?.remove();
    if (printing && layout.scene) return this.holdStill();
    this.width = printing ? PAPER_WIDTH : this.element.clientWidth;
    Object.assign(this, { names, notes: own.annotations ?? [] });
    if (layout.scene) {
      const far = this.width < 450 ? 2.2 : 1.7; // or a phone cuts off an axis's title
      const camera = { eye: { x: far, y: far, z: 0.9 }, center: { z: -0.2 } };
      Object.assign(layout.scene, { aspectmode: "cube", camera, uirevision: far });
      layout.margin = { t: 0, r: 0, b: 0, l: 0 };
    }
    const area = names.reduce((sum, name) => sum + nameWidth(name.text) * NAME_HEIGHT, 0);
    const usual = printing && !layout.yaxis.tickvals ? 380 : layout.height; // two to a page
    const height = Math.max(usual, Math.min(820, 70 + (4 * area) / (this.width - 70)));
    const react = () => {
      const size = { width: this.width, height: height + this.legendHeight, legend: { ...LEGEND } };
      Plotly.react(this.element, [...data.map((trace) => this.fitted(trace)), ...roomFor(names)], { ...layout, ...size }, CONFIG);
      return layout.showlegend ? Math.ceil(this.element._fullLayout.legend?._height ?? 0) : 0;
    };
    const needed = react();
    if (needed !== this.legendHeight) {
      this.legendHeight = needed;
      react();
    }
    this.placeNames();
    for (const svg of this.element.querySelectorAll(".main-svg")) { // so narrower paper shrinks it
      svg.setAttribute("viewBox", `0 0 ${svg.getAttribute("width")} ${svg.getAttribute("height")}`);
    }
  }

  // A heat map whose numbers would be too small to read gets a colour scale instead.
  fitted(trace) {
    const cramped = trace.type === "heatmap" && this.width - 140 < 30 * trace.z[0].length;
    return cramped ? { ...trace, texttemplate: "", showscale: true } : trace;
  }

  // A WebGL canvas prints blank, so a copy of it lies on top.
  holdStill() {
    const scene = this.element._fullLayout.scene._scene?.glplot;
    if (!scene) return;
    scene.redraw();
    const { width, height } = scene.canvas, still = make("canvas", [], { width, height, className: "still" });
    still.getContext("2d").drawImage(scene.canvas, 0, 0);
    scene.canvas.after(still);
  }

  placeNames() {
    if (!this.names.length) return;
    const { xaxis, yaxis } = this.element._fullLayout;
    Plotly.relayout(this.element, {
      annotations: [...this.notes, ...annotationsFor(this.element, this.names)],
      "xaxis.range": [...xaxis.range], // or the names would move the axes that placed them
      "yaxis.range": [...yaxis.range],
    });
  }

  offerDownloads(caption) {
    const filename = caption.firstElementChild.textContent.replace(/[^\p{L}\p{N}]+/gu, "-");
    for (const button of caption.querySelectorAll("button")) {
      const options = { format: button.value, filename, scale: button.value === "png" ? 3 : 1 };
      button.onclick = () => Plotly.downloadImage(this.element, options);
    }
  }
}

// Unseen points beyond the arrows' tips, which keep those and their names in view.
function roomFor(names) {
  const tips = names.filter((name) => name.arrow);
  const [x, y] = ["x", "y"].map((axis) => [0, ...tips.map((tip) => 1.2 * tip[axis])]);
  return tips.length ? [{ x, y, mode: "markers", opacity: 0, hoverinfo: "skip", showlegend: false }] : [];
}

function setPrinting(value) {
  printing = value;
  charts.forEach((chart) => chart.draw());
  document.querySelectorAll("details").forEach((details) => (details.open = value));
}

function make(tag, content = [], properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[content].flat());
  return element;
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
document.querySelectorAll(".plot:not([data-view])").forEach((element, i) => new Chart(element, () => plots[i]));
