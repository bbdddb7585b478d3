// The URL's fragment holds the explorer's view, as in #across=2&up=3&colour=site&row=Oslo.
// The view thus survives Back and a reload, and can be shared. Default choices are left out.

function firstView() {
  const [across = 1, up] = firstAxes.filter((axis) => axis <= COMPONENTS);
  const other = COMPONENTS > 1 ? otherAxis([across - 1]) + 1 : "strips";
  return {
    across: String(across), up: String(up ?? other), colour: points.colour, shape: "",
    names: everyRow.length <= look.mostNames ? "yes" : "no", ellipses: "no", search: "",
  };
}
const rowsNamed = (name) => everyRow.filter((row) => points.names[row] === name);

function writeAddress() {
  const view = new URLSearchParams(), { row, hidden } = chosen, { zoom } = explorer;
  for (const [id, first] of Object.entries(firstView())) {
    const control = byId(id), ticked = control.checked ? "yes" : "no";
    const value = control.type === "checkbox" ? ticked : control.value;
    if (value !== first) view.set(id, value);
  }
  if (row !== null) {
    const earlier = rowsNamed(points.names[row]).indexOf(row);
    view.set("row", points.names[row]);
    if (earlier) view.set("nth", earlier + 1);
  }
  hidden.forEach((name) => view.append("hide", name));
  if (zoom) view.set("zoom", [...zoom.xaxis, ...zoom.yaxis].map((x) => x.toPrecision(6)).join("_"));
  if (String(view) === location.hash.slice(1)) return;
  try {
    history.replaceState(null, "", `${location.href.split("#")[0]}${String(view) && "#"}${view}`);
  } catch {
    // A sandboxed frame, such as MLflow's, has no address of its own.
  }
}

// A choice that this run does not offer keeps its default.
function readAddress() {
  const view = new URLSearchParams(location.hash.slice(1));
  for (const [id, first] of Object.entries(firstView())) {
    const control = byId(id), value = view.get(id) ?? first;
    if (control.type === "checkbox") control.checked = value === "yes";
    else control.value = value;
    if (control.selectedIndex < 0) control.value = first;
  }
  readControls();
  readSearch();
  chosen.hidden = new Set(view.getAll("hide"));
  chosen.row = rowsNamed(view.get("row"))[(view.get("nth") ?? 1) - 1] ?? null;
  const ends = (view.get("zoom") ?? "").split("_").map(Number);
  followers.forEach((chart) => (chart.zoom = null));
  if (ends.length === 4 && ends.every(Number.isFinite)) explorer.zoom = { xaxis: ends.slice(0, 2), yaxis: ends.slice(2) };
}
