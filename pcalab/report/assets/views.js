// The figures that follow the explorer's choices. paper/views.py draws the same for print.

// A packed table of the space, as its rows.
function unpacked(table) {
  if (!table) return null;
  const bytes = atob(table.float32), [height, width] = table.shape;
  const buffer = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) buffer[i] = bytes.charCodeAt(i);
  const cells = Float64Array.from(new Float32Array(buffer.buffer), (x) => x * table.scale);
  return Array.from({ length: height }, (_, i) => cells.subarray(i * width, (i + 1) * width));
}

const { points, weights, circle } = space ?? {};
const scores = unpacked(points?.scores), loadings = unpacked(weights?.values);
const everyRow = points ? points.names.map((_, i) => i) : [];
const HOLLOW = { test: "-open", validation: "-open-dot" };
const RINGED = { flagged: "circle-open", supplementary: "square-open" };
const marked = (mark) => points.marks[mark] ?? [];
const hollow = new Map(
  Object.entries(points ? HOLLOW : {}).flatMap(([mark, ending]) => marked(mark).map((row) => [row, ending])),
);
// With one component, the second axis is the row's place.
const score = (row, axis) => (axis < space.titles.length ? scores[row][axis] : row + 1);
const rounded = (x) => (Number.isFinite(x) ? String(Number(x.toPrecision(4))) : "–");

// `column` is null, {levels, codes} or {numbers}.
const chosen = {
  axes: [0, 1], column: null, columnName: "", names: false, ellipses: false, found: null, row: null,
  hidden: new Set(), // the classes that were switched off in the legend
};
const visibility = (name) => (chosen.hidden.has(name) ? "legendonly" : true);

function axisOf(axis) {
  const title = { text: space.titles[axis] ?? look.row };
  return { title, automargin: true, gridcolor: "#eeeeee", zerolinecolor: "#cccccc", exponentformat: "e" };
}

function groups() {
  const { column } = chosen;
  if (column?.levels) {
    return column.levels.map((name, i) => ({
      name, rows: everyRow.filter((row) => column.codes[row] === i),
      color: look.colours[i % look.colours.length],
      symbol: look.symbols[Math.floor(i / look.colours.length) % look.symbols.length],
    }));
  }
  if (!column) return [{ rows: everyRow, color: look.colours[0], symbol: "circle" }];
  const has = (row) => Number.isFinite(column.numbers[row]), rows = everyRow.filter(has);
  return [
    { rows, color: rows.map((row) => column.numbers[row]), symbol: "circle" },
    { name: "no value", rows: everyRow.filter((row) => !has(row)), color: look.faint, symbol: "circle" },
  ].filter((group) => group.rows.length);
}

function at(rows, axes = chosen.axes) {
  return Object.fromEntries(axes.map((axis, i) => ["xyz"[i], rows.map((row) => score(row, axis))]));
}

function groupTrace({ name, rows, color, symbol }, opacity, axes) {
  const marker = { color, opacity, size: everyRow.length < 300 ? 8 : 5 };
  marker.symbol = rows.some((row) => hollow.has(row))
    ? rows.map((row) => symbol + (hollow.get(row) ?? ""))
    : symbol;
  if (Array.isArray(color)) {
    const title = { text: escaped(chosen.columnName, 40), side: "right" };
    Object.assign(marker, { colorscale: "Viridis", colorbar: { title, thickness: 12, outlinewidth: 0 } });
  }
  return {
    ...at(rows, axes), mode: "markers", marker, customdata: rows, hoverlabel: { namelength: -1 },
    name: escaped(name ?? "", 40), legendgroup: name, showlegend: name !== undefined, visible: visibility(name),
    hovertext: rows.map((row) => escaped(points.names[row])),
  };
}

function ringTrace(name, rows, symbol, color = "#000000", size = 14) {
  const marker = { symbol, color, size, line: { width: 1.3 } };
  return { ...at(rows), name, mode: "markers", marker, hoverinfo: "skip", showlegend: Boolean(name) };
}

// Where 95% of a normal group's rows would lie, by the F distribution with 2 and n − 1 degrees.
function ellipseTrace({ name, rows, color }) {
  const { x, y } = at(rows.filter((row) => points.typical[row])), m = x.length - 1;
  if (m < 3) return [];
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const [mx, my] = [sum(x) / (m + 1), sum(y) / (m + 1)];
  const covariance = (a, ma, b, mb) => sum(a.map((value, i) => (value - ma) * (b[i] - mb))) / m;
  const a = Math.sqrt(covariance(x, mx, x, mx)), b = a ? covariance(x, mx, y, my) / a : 0;
  const c = Math.sqrt(Math.max(0, covariance(y, my, y, my) - b * b));
  const radius = Math.sqrt(m * (0.05 ** (-2 / m) - 1));
  const turns = Array.from({ length: 73 }, (_, i) => (i * Math.PI) / 36);
  return {
    x: turns.map((turn) => mx + radius * a * Math.cos(turn)),
    y: turns.map((turn) => my + radius * (b * Math.cos(turn) + c * Math.sin(turn))),
    mode: "lines", line: { color, width: 1.2 }, meta: "ellipse", legendgroup: name,
    showlegend: false, hoverinfo: "skip", visible: visibility(name),
  };
}

function rowsToName(zoom) {
  const { found, row, axes } = chosen;
  const reach = (one) => Math.hypot(...axes.map((axis) => score(one, axis)));
  const wanted = new Set([
    ...(row === null ? [] : [row]),
    ...(found ?? []).slice(0, 20),
    ...Object.keys(RINGED).flatMap((mark) => marked(mark).slice(0, 10)),
    ...(chosen.names ? [...everyRow].sort((a, b) => reach(b) - reach(a)) : []),
  ]);
  const off = new Set(groups().filter(({ name }) => chosen.hidden.has(name)).flatMap(({ rows }) => rows));
  const within = (x, [low, high]) => low <= x && x <= high;
  const inView = (one) => !zoom || [zoom.xaxis, zoom.yaxis].every((x, i) => within(score(one, axes[i]), x));
  return [...wanted].filter((one) => !off.has(one) && inView(one)).slice(0, look.mostNames);
}

function flat(data, names, more = {}) {
  const [xaxis, yaxis] = chosen.axes.map(axisOf);
  const showlegend = data.some((trace) => trace.showlegend);
  return { data, names, layout: { ...look.frame, xaxis, yaxis, showlegend, ...more } };
}

function withEqualUnits(view) {
  view.layout.yaxis.scaleanchor = "x";
  return view;
}

function rowTraces(opacity) {
  const parts = groups(), data = parts.map((group) => groupTrace(group, opacity));
  if (chosen.ellipses) data.push(...parts.flatMap(ellipseTrace));
  for (const mark of Object.keys(points.marks)) {
    const entry = { ...ringTrace(`${mark} rows`, [], `circle${HOLLOW[mark]}`, look.faint, 8), x: [null], y: [null] };
    data.push(mark in RINGED ? ringTrace(mark, marked(mark), RINGED[mark]) : entry);
  }
  return data;
}

const views = {
  scores(zoom) {
    const data = rowTraces(chosen.found ? 0.3 : 0.85);
    const sought = [...(chosen.found ?? []), ...(chosen.row === null ? [] : [chosen.row])];
    data.push({ ...ringTrace("", sought, "diamond-open", "#CC0000", 17), meta: "sought" });
    const ringed = new Set([...sought, ...Object.keys(RINGED).flatMap(marked)]);
    const names = rowsToName(zoom).map((row) => {
      const [x, y] = chosen.axes.map((axis) => score(row, axis));
      return { x, y, text: points.names[row], ringed: ringed.has(row) };
    });
    return flat(data, names, { height: 520 });
  },

  biplot() {
    const tips = loadings.map((row, i) => {
      const [x, y] = chosen.axes.map((axis) => row[axis] * space.spreads[axis]);
      return { x, y, text: weights.names[i], length: Math.hypot(x, y) };
    });
    const longest = tips.filter((tip) => tip.length > 0).sort((a, b) => b.length - a.length);
    const { x, y } = at(everyRow), reach = x.map((a, i) => Math.hypot(a, y[i])).sort((a, b) => a - b);
    const scale = reach[Math.floor(0.98 * (reach.length - 1))] / longest[0]?.length;
    const names = longest.slice(0, look.mostArrows)
      .map((tip) => ({ ...tip, x: scale * tip.x, y: scale * tip.y, arrow: look.ink }));
    return withEqualUnits(flat(rowTraces(0.45), names, { height: 480 }));
  },

  circle() {
    const names = unpacked(circle.values).map((row, i) => ({
      x: row[chosen.axes[0]], y: row[chosen.axes[1]], text: circle.names[i],
      arrow: i < circle.active ? look.ink : look.colours[0],
    }));
    const turns = Array.from({ length: 121 }, (_, i) => (i * Math.PI) / 60);
    const line = { color: look.faint, width: 1 };
    const rim = { x: turns.map(Math.cos), y: turns.map(Math.sin), mode: "lines", line, hoverinfo: "skip" };
    return withEqualUnits(flat([rim], names, { height: 480 }));
  },

  scores_3d() {
    const axes = [...chosen.axes, [0, 1, 2].find((axis) => !chosen.axes.includes(axis))];
    const data = groups().map((group) => {
      const symbol = look.symbols3d[look.symbols.indexOf(group.symbol)];
      const trace = groupTrace(group, 0.85, axes), size = trace.marker.size / (symbol === "x" ? 4 : 2);
      return { ...trace, type: "scatter3d", marker: { ...trace.marker, symbol, size } };
    });
    const [xaxis, yaxis, zaxis] = axes.map((axis) => ({ ...axisOf(axis), nticks: 5 }));
    const showlegend = data.some((trace) => trace.showlegend);
    return { data, layout: { ...look.frame, showlegend, scene: { xaxis, yaxis, zaxis } } };
  },
};
