// Draw each plot when it is first shown, and fit it to the screen or the paper.

const PAPER_WIDTH = 660; // of A4 or Letter, within the margins
const DATES = { format: { month: "%Y-%m", dayMonth: "%m-%d", dayMonthYear: "%Y-%m-%d" } }; // They suit any language.
const CONFIG = { displayModeBar: false, showTips: false, doubleClick: "autosize", locale: "iso", locales: { iso: DATES } };
const FRAME = {
  margin: { t: 10, r: 12, b: 40, l: 45 }, font: { family: FONT, size: 12, color: look.ink },
  hovermode: "closest", hoverlabel: { namelength: -1 }, height: 400, showlegend: false,
};
const LEGEND = {
  orientation: "h", yref: "container", yanchor: "bottom", x: 0, xref: "container",
  itemsizing: "constant", maxheight: 2000, font: { size: NAME_SIZE }, tracegroupgap: 0,
};
const legendTitled = (title) => ({ title: { side: "top", text: title ? `<b>${escaped(title, 30)}</b>` : "" } });
const byId = (id) => document.getElementById(id);
const say = (id, fields) => words[id].replace(/\$([a-z]+)/g, (_, field) => fields[field].toLocaleString("en"));
let printing = false;

class Chart {
  constructor(element) {
    const frame = element.closest("figure"), figure = JSON.parse(element.dataset.figure);
    Object.assign(this, { element, frame, figure, view: element.dataset.view, legends: [0, 0], zoom: null, turn: 0 });
    // Plotly would take a swipe for a zoom. A tap still reaches it, as a click.
    for (const type of ["touchstart", "touchmove", "touchend"]) {
      element.addEventListener(type, (event) => event.stopPropagation(), { capture: true, passive: true });
    }
    element.onpointermove = (event) => this.followFinger(event);
    frame.querySelectorAll("button").forEach((button) => (button.onclick = () => this.press(button)));
    new ResizeObserver(() => printing || element.clientWidth === this.width || this.draw()).observe(element);
  }

  draw() {
    const { element } = this, isNew = !element.layout;
    element.querySelector(".still")?.remove();
    this.width = printing ? PAPER_WIDTH : element.clientWidth;
    if (!this.width) return;
    const { data, layout: own, names = [], least = 190 } = views[this.view](this.figure, this.width, this.zoom);
    const layout = { ...structuredClone(FRAME), ...own, width: this.width };
    if (layout.scene) {
      element.classList.add("solid"); // with :has(canvas), every redraw is three times as slow
      Object.assign(layout.scene, { aspectmode: "cube", camera: this.camera(), uirevision: this.width < 450 ? 1 : 2 });
      layout.margin = { t: 0, r: 0, b: 0, l: 0 };
    }
    for (const axis in this.zoom) layout[axis].range = [...this.zoom[axis]];
    const area = names.reduce((sum, name) => sum + nameWidth(name.text) * NAME_HEIGHT, 0);
    const usual = Math.min(layout.height, printing ? 370 : Infinity); // Two plots fit on a page.
    const wanted = Math.max(usual, Math.min(820, 70 + (5 * area) / (this.width - 70)));
    const react = () => {
      const [first, second] = this.legends;
      const height = first + second + Math.max(least, this.heightFor(wanted, first + second));
      const legends = { legend: { ...LEGEND, ...own.legend, y: second / height }, legend2: { ...LEGEND, ...own.legend2, y: 0 } };
      this.react(data, names, { ...layout, ...legends, height });
      return Object.keys(legends).map((legend) => Math.ceil(element._fullLayout[legend]?._height ?? 0));
    };
    const needed = react(); // A legend's height is known only after it is drawn.
    if (String(needed) !== String(this.legends)) {
      this.legends = needed;
      react();
    }
    if (names.length) Plotly.relayout(element, this.naming(own, names));
    if (printing && layout.scene) this.holdStill();
    this.frame.querySelector("[value=whole]").hidden = !this.zoom;
    if (isNew) element.on("plotly_relayout", (changes) => this.followZoom(changes));
    if (isNew) element.on("plotly_restyle", () => this.onLegend?.());
  }

  // An enlarged plot fills the window, and a plot of a laptop's first screen ends within that screen.
  heightFor(wanted, legends) {
    const room = innerHeight - this.element.getBoundingClientRect().top - legends - 30;
    if (printing) return wanted;
    if (this.frame.classList.contains("large")) return room - this.frame.scrollTop;
    const isOnFirstScreen = innerWidth >= 1000 && !this.element.closest("details");
    return isOnFirstScreen ? Math.min(wanted, room - scrollY) : wanted;
  }

  // Update the markers and names but keep the axes, which takes half the time of `draw`.
  touchUp() {
    const { layout } = this.element;
    if (!layout) return;
    const { data, layout: own, names } = views[this.view](this.figure, this.width, this.zoom);
    const { annotations, "xaxis.range": x, "yaxis.range": y } = this.naming(own, names);
    const fixed = (axis, range) => ({ ...axis, range, autorange: false });
    this.react(data, names, { ...layout, annotations, xaxis: fixed(layout.xaxis, x), yaxis: fixed(layout.yaxis, y) });
  }

  react(data, names, layout) {
    Plotly.react(this.element, [...data, ...roomFor(names)], layout, CONFIG);
  }

  naming(layout, names) {
    const { xaxis, yaxis } = this.element._fullLayout;
    return {
      annotations: [...(layout.annotations ?? []), ...annotationsFor(this.element, names)],
      "xaxis.range": [...xaxis.range], // Fixed ranges keep the names from moving the axes.
      "yaxis.range": [...yaxis.range],
    };
  }

  // The user's zoom outlasts a redraw, and the names are placed anew within it.
  followZoom(changes) {
    const keys = Object.keys(changes).join(), { xaxis, yaxis } = this.element._fullLayout;
    if (changes.annotations || !/^[xy]axis.*range/.test(keys)) return;
    this.zoomTo(keys.includes("autorange") ? null : { xaxis: [...xaxis.range], yaxis: [...yaxis.range] });
  }

  zoomTo(zoom) {
    this.zoom = zoom;
    setTimeout(() => this.draw());
    this.onZoom?.();
  }

  press(button) {
    const { value } = button, filename = this.figure.title.replace(/[^\p{L}\p{N}]+/gu, "-");
    if (value === "whole") return this.zoomTo(null);
    if (value !== "large") return Plotly.downloadImage(this.element, { format: value, filename, scale: value === "png" ? 3 : 1 });
    button.ariaPressed = this.frame.classList.toggle("large");
    this.draw();
  }

  camera() {
    const far = this.width < 450 ? 3.1 : 2.4, angle = Math.PI / 4 + this.turn; // A closer camera cuts off a title on a phone.
    return { eye: { x: far * Math.cos(angle), y: far * Math.sin(angle), z: 0.9 }, center: { z: -0.2 } };
  }

  // A sideways swipe turns a 3-D plot. A vertical swipe is left to the browser, which scrolls.
  followFinger({ pointerType, pointerId, clientX }) {
    if (pointerType !== "touch" || !this.element.layout?.scene) return;
    if (this.finger?.pointerId === pointerId) {
      this.turn -= (clientX - this.finger.clientX) / 100;
      Plotly.relayout(this.element, { "scene.camera": this.camera() });
    }
    this.finger = { pointerId, clientX };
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
}

// Add invisible points beyond the arrows' tips, so that the tips and their names stay in view.
function roomFor(names) {
  const tips = names.filter((name) => name.arrow);
  const [x, y] = ["x", "y"].map((axis) => [0, ...tips.map((tip) => 1.2 * tip[axis])]);
  return tips.length ? [{ x, y, mode: "markers", opacity: 0, hoverinfo: "skip", showlegend: false }] : [];
}

// Paper shows everything. Afterwards, the reader's own folds are as they were.
function setPrinting(value) {
  printing = value;
  for (const details of document.querySelectorAll("details")) {
    if (printing) details.wasOpen = details.open;
    details.open = printing || details.wasOpen;
  }
  charts.forEach((chart) => chart.draw());
}

function make(tag, content = [], properties = {}) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...[content].flat());
  return element;
}

const charts = [...document.querySelectorAll(".plot")].map((element) => new Chart(element));
addEventListener("change", ({ target }) => target.labels?.[0]?.scrollIntoView({ block: "nearest" })); // A panel above may have closed.
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
