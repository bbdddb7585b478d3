// The scores explorer: its controls, its legend and its clicks change what is `chosen`.

const REACH = 20; // in pixels: as far as Plotly names a point under the mouse
const followers = charts.filter(({ view }) => view in spaceViews);
const explorer = followers.find(({ view }) => view === "scores");

function selectRow(row) {
  chosen.row = row;
  explorer.touchUp();
  showRow();
  writeAddress();
}

function redraw() {
  explorer.draw();
  for (const chart of followers) { // The explorer is updated first.
    if (chart !== explorer) setTimeout(() => chart.draw(), 30);
  }
  showRow();
  writeAddress();
  showFeatures();
}

function readSearch() {
  const { found, row, said } = lookUp(byId("search").value);
  chosen.found = found;
  byId("found").value = said;
  return row;
}

function search() {
  const row = readSearch();
  if (row === null || (isShown(row) && isWithin(explorer.zoom, row))) return selectRow(row);
  chosen.row = row;
  chosen.hidden.delete(groupName(row));
  if (!isWithin(explorer.zoom, row)) {
    const around = ([low, high], x) => [x - (high - low) / 2, x + (high - low) / 2];
    const [x, y] = placeOf(row), { xaxis, yaxis } = explorer.zoom;
    explorer.zoom = { xaxis: around(xaxis, x), yaxis: around(yaxis, y) };
  }
  redraw();
}

function unselect() {
  if (chosen.row === null && !byId("search").value) return;
  byId("search").value = "";
  search();
}

// Plotly reports no click on empty space, so this code finds the nearest row itself.
function followClick({ target, clientX, clientY }) {
  if (!target.classList.contains("nsewdrag")) return;
  const { left, top } = target.getBoundingClientRect(), { xaxis, yaxis } = explorer.element._fullLayout;
  let [nearest, least] = [null, REACH];
  for (const row of everyRow.filter(isShown)) {
    const [x, y] = placeOf(row);
    const distance = Math.hypot(left + xaxis.d2p(x) - clientX, top + yaxis.d2p(y) - clientY);
    if (distance < least) [nearest, least] = [row, distance];
  }
  if (nearest === null) return unselect();
  selectRow(nearest);
  byId("row").scrollIntoView({ block: "nearest", behavior: "smooth" });
}

function followLegend({ element }) {
  for (const { legendgroup, showlegend, visible } of element.data) {
    if (legendgroup && showlegend) chosen.hidden[visible === "legendonly" ? "add" : "delete"](legendgroup);
  }
  if (chosen.row !== null && !isShown(chosen.row)) chosen.row = null;
  setTimeout(redraw);
}

function readControls() {
  const colour = byId("colour").selectedOptions[0];
  chosen.axes = ["across", "up"].map((id) => byId(id).selectedIndex);
  chosen.column = colour.read();
  chosen.columnName = colour.text;
  chosen.shape = byId("shape").value;
  chosen.names = byId("names").checked;
  byId("ellipses").disabled = Boolean(chosen.column?.numbers) || chosen.axes[1] === STRIPS;
  chosen.ellipses = byId("ellipses").checked && !byId("ellipses").disabled;
  const names = groups().filter((group) => group.name && !fitsEllipse(group)).map((group) => group.name).join(", ");
  byId("no_ellipse").value = chosen.ellipses && names ? say("no_ellipse", { names }) : "";
}

function fillControls() {
  const axisOption = (title, axis) => new Option(title, isFurther(axis) ? axisName(axis) : axis + 1);
  for (const id of ["across", "up"]) byId(id).append(...axisTitles.map(axisOption));
  byId("up").append(new Option(words.strips, "strips"));

  const option = (text, read, value = text) => Object.assign(new Option(text, value), { read });
  const feature = (i) => ({
    numbers: (feature.values ??= unpacked(points.values)).map((row) => points.lows[i] + points.spans[i] * row[i]),
  });
  byId("colour").append(option(words.none, () => null, ""));
  byId("colour").append(...Object.entries(points.columns).map(([name, column]) => option(columnTitle(name), () => column, name)));
  if (points.features.length) {
    const options = points.features.map((name, i) => option(name, () => feature(i)));
    byId("colour").append(make("optgroup", options, { label: words.features }));
  }
  const shapes = Object.keys(points.columns).filter((name) => points.columns[name].levels?.length <= look.markers.length);
  byId("shape").append(new Option(words.none, ""), ...shapes.map((name) => new Option(columnTitle(name), name)));
  byId("shape").disabled = !shapes.length;
}

function listen() {
  for (const id of ["across", "up", "colour", "shape", "names", "ellipses"]) {
    byId(id).onchange = () => {
      readControls();
      if (id === "colour") chosen.hidden.clear();
      if (id === "across" || id === "up") followers.forEach((chart) => (chart.zoom = null));
      if (id === "colour" && chosen.axes[1] === STRIPS) explorer.zoom = null;
      redraw();
    };
  }
  byId("search").oninput = search;
  explorer.element.onclick = followClick;
  explorer.onZoom = writeAddress;
  addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && unselect());
  addEventListener("hashchange", () => {
    readAddress();
    redraw();
  });
  for (const chart of followers) {
    if (chart.view !== "landmarks") chart.onLegend = () => followLegend(chart);
  }
}

if (explorer) {
  fillControls();
  readAddress();
  showRow();
  listen();
}
