// The scores explorer: its controls, and the panel that says what places a row.

const MOST_TERMS = 5;
const byId = (id) => document.getElementById(id);
const shownViews = {};
const onNewAxes = [];

// The features with the largest terms in a row's score; null if the run did not keep them.
function termsOf(row, axis) {
  const terms = [];
  if (points.cells && loadings) {
    (termsOf.cells ??= unpacked(points.cells))[row].forEach((cell, i) => {
      terms.push({ name: weights.names[i], high: cell > 0, term: cell * loadings[i][axis] });
    });
  } else if (points.terms && MOST_TERMS * axis < points.terms.shape[1]) {
    const [sizes, drivers] = (termsOf.kept ??= [points.terms, points.drivers].map(unpacked));
    for (let i = MOST_TERMS * axis; i < MOST_TERMS * (axis + 1); i++) {
      const name = points.driver_names[Math.abs(drivers[row][i]) - 1];
      terms.push({ name, high: drivers[row][i] > 0, term: sizes[row][i] });
    }
  } else {
    return null;
  }
  terms.sort((a, b) => Math.abs(b.term) - Math.abs(a.term));
  return terms.slice(0, MOST_TERMS).filter(({ term }) => term);
}

function explainScore(row, axis) {
  const terms = termsOf(row, axis), total = score(row, axis);
  const heading = make("h4", `${space.prefix}${axis + 1} = ${rounded(total)}`);
  if (!terms) return [heading, make("p", "This data is too wide to keep that for this component.")];
  const line = (name, x) => make("tr", [
    make("td", name), make("td", (x > 0 ? "+" : "") + Number(x.toPrecision(3)), { className: "number" }),
  ]);
  const lines = terms.map(({ name, high, term }) => line(`${high ? "high" : "low"} ${name}`, term));
  const rest = terms.reduce((left, { term }) => left - term, total);
  if (space.linear && Math.abs(rest) > 1e-4 * Math.abs(terms[0]?.term)) lines.push(line("all others", rest));
  return [heading, make("table", lines)];
}

function showRow() {
  const { row, column, columnName } = chosen;
  if (row === null) return;
  const facts = Object.entries({ ...(column && { [columnName]: column }), ...points.columns })
    .slice(0, 5)
    .map(([name, x]) => `${name}: ${x.levels ? x.levels[x.codes[row]] : rounded(x.numbers[row])}`);
  const marks = Object.keys(RINGED).filter((mark) => marked(mark).includes(row));
  byId("row").replaceChildren(
    make("h3", points.names[row]),
    make("p", [...marks, ...facts].join("; ")),
    ...[...new Set(chosen.axes)].filter((x) => x < space.titles.length).flatMap((x) => explainScore(row, x)),
    make("p", space.linear
      ? "Each number is the feature's part of the score, after preprocessing."
      : "By the method's loadings, so these need not add up to the score."),
  );
}

function selectRow(row) {
  chosen.row = row;
  shownViews.scores.touchUp();
  showRow();
}

function search() {
  const wanted = byId("search").value.trim().toLowerCase();
  const found = everyRow.filter((row) => points.names[row].toLowerCase().includes(wanted));
  const exact = found.find((row) => points.names[row].toLowerCase() === wanted);
  chosen.found = wanted ? found : null;
  const among = points.total > everyRow.length ? " that are drawn" : "";
  byId("found").value = wanted ? `${found.length} of ${everyRow.length} rows${among}` : "";
  selectRow(exact ?? (wanted && found.length === 1 ? found[0] : chosen.row));
}

function followLegend() {
  const off = shownViews.scores.element.data.filter((x) => x.visible === "legendonly" && x.legendgroup);
  chosen.hidden = new Set(off.map((trace) => trace.legendgroup));
  setTimeout(() => shownViews.scores.draw());
}

function readControls() {
  const colour = byId("colour").selectedOptions[0];
  chosen.axes = ["across", "up"].map((id) => byId(id).selectedIndex);
  chosen.column = colour.read();
  chosen.columnName = colour.text;
  chosen.names = byId("names").checked;
  byId("ellipses").disabled = Boolean(chosen.column?.numbers) || space.titles.length === 1;
  chosen.ellipses = byId("ellipses").checked && !byId("ellipses").disabled;
}

function setUpControls() {
  for (const id of ["across", "up"]) byId(id).append(...space.titles.map((title) => new Option(title)));
  if (space.titles.length === 1) byId("up").append(new Option(look.row));
  byId("up").selectedIndex = 1;

  const option = (text, read) => Object.assign(new Option(text), { read });
  const feature = (i) => ({
    numbers: (feature.values ??= unpacked(points.values)).map((row) => points.lows[i] + points.spans[i] * row[i]),
  });
  byId("colour").append(option("none", () => null));
  for (const [name, column] of Object.entries(points.columns)) {
    byId("colour").append(Object.assign(option(name, () => column), { selected: name === points.colour }));
  }
  if (points.features.length) {
    const options = points.features.map((name, i) => option(name, () => feature(i)));
    byId("colour").append(make("optgroup", options, { label: "Features" }));
  }
  byId("names").checked = everyRow.length <= look.mostNames;
  readControls();

  for (const id of ["across", "up", "colour", "names", "ellipses"]) {
    byId(id).onchange = () => {
      readControls();
      if (id === "colour") chosen.hidden.clear();
      if (id === "across" || id === "up") Object.values(shownViews).forEach((chart) => (chart.zoom = null));
      shownViews.scores.draw();
      showRow();
      for (const [name, chart] of Object.entries(shownViews)) { // the explorer answers first
        if (name !== "scores" && id !== "names") setTimeout(() => chart.draw(), 30);
      }
      onNewAxes.forEach((follow) => follow());
    };
  }
  byId("search").oninput = search;
}

if (points) setUpControls();
for (const element of document.querySelectorAll(".plot[data-view]")) {
  shownViews[element.dataset.view] = new Chart(element, views[element.dataset.view]);
}
if (points) shownViews.scores.listeners.plotly_restyle = followLegend;
for (const chart of [shownViews.scores, shownViews.biplot].filter(Boolean)) {
  chart.listeners.plotly_click = (event) => selectRow(event.points[0].customdata);
}
