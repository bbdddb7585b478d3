// These figures follow the explorer's choices. paper/views.py draws the same figures for print.

const SOUGHT = "#CC0000";
const FULL_TURN = Array.from({ length: 121 }, (_, i) => (i * Math.PI) / 60);

function axisOf(axis) {
  if (axis !== STRIPS) return titledAxis(axisTitles[axis]);
  const names = allEscaped(chosen.column?.levels ?? [""], 16);
  return { ...namedAxis(names), tickvals: names.map((_, i) => -i), range: [0.5 - names.length, 0.5] };
}

function classLook(index) {
  const [symbol, color] = look.classes[index % look.classes.length];
  return { symbol, color };
}

function groups() {
  const { column } = chosen;
  if (column?.levels) {
    return column.levels.map((name, i) => ({ name, rows: everyRow.filter((row) => column.codes[row] === i), ...classLook(i) }));
  }
  if (!column) return [{ rows: everyRow, ...classLook(0) }];
  const has = (row) => Number.isFinite(column.numbers[row]), rows = everyRow.filter(has);
  return [
    { rows, color: rows.map((row) => column.numbers[row]), symbol: "circle" },
    { name: words.no_value, rows: everyRow.filter((row) => !has(row)), color: look.faint, symbol: "circle" },
  ].filter((group) => group.rows.length);
}

function at(rows, axes) {
  return Object.fromEntries(axes.map((axis, i) => ["xyz"[i], rows.map((row) => score(row, axis))]));
}

function groupTrace({ name, rows, color, symbol }, opacity, axes) {
  const shape = points.columns[chosen.shape];
  const symbolOf = (row) => (shape ? look.markers[shape.codes[row]] : symbol) + (hollow.get(row) ?? "");
  const marker = { color, opacity, size: dotSize(everyRow.length), symbol: shape || hollow.size ? rows.map(symbolOf) : symbol };
  if (Array.isArray(color)) {
    const title = { text: escaped(chosen.columnName, 40), side: "right" };
    Object.assign(marker, { colorscale: "Viridis", colorbar: { title, thickness: 12, outlinewidth: 0 } });
  }
  return {
    ...at(rows, axes), mode: "markers", marker, hovertext: rows.map((row) => escaped(points.names[row])),
    name: escaped(name ?? "", 40), legendgroup: name, showlegend: name !== undefined, visible: visibility(name),
  };
}

function ringTrace(rows, axes, symbol, color = "#000000", size = 14, width = 1.3) {
  const marker = { symbol, color, size, line: { width } };
  return { ...at(rows.filter(isShown), axes), mode: "markers", marker, hoverinfo: "skip", showlegend: false };
}

const typical = (rows) => rows.filter((row) => points.typical[row]);
const fitsEllipse = ({ rows }) => typical(rows).length >= 4;

// Return the ellipse that holds 95% of a normal group's rows, by the F(2, n − 1) distribution.
function ellipseTrace({ name, rows, color }, axes) {
  const { x, y } = at(typical(rows), axes), m = x.length - 1;
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const [mx, my] = [sum(x) / (m + 1), sum(y) / (m + 1)];
  const covariance = (a, ma, b, mb) => sum(a.map((value, i) => (value - ma) * (b[i] - mb))) / m;
  const a = Math.sqrt(covariance(x, mx, x, mx)), b = a ? covariance(x, mx, y, my) / a : 0;
  const c = Math.sqrt(Math.max(0, covariance(y, my, y, my) - b * b));
  const radius = Math.sqrt(m * (0.05 ** (-2 / m) - 1));
  return {
    x: FULL_TURN.map((turn) => mx + radius * a * Math.cos(turn)),
    y: FULL_TURN.map((turn) => my + radius * (b * Math.cos(turn) + c * Math.sin(turn))),
    mode: "lines", line: { color, width: 1.2 }, meta: "ellipse", legendgroup: name,
    showlegend: false, hoverinfo: "skip", visible: visibility(name),
  };
}

function rowsToName(zoom) {
  const { found, row, axes } = chosen;
  const reach = (one) => Math.hypot(...placeOf(one, axes.filter((axis) => axis !== STRIPS)));
  const wanted = new Set([
    ...(row === null ? [] : [row]),
    ...(found ?? []).slice(0, row === null ? 20 : 0),
    ...Object.keys(RINGED).flatMap((mark) => marked(mark).slice(0, 10)),
    ...(chosen.names ? [...everyRow].sort((a, b) => reach(b) - reach(a)) : []),
  ]);
  return [...wanted].filter((one) => isShown(one) && isWithin(zoom, one)).slice(0, look.mostNames);
}

function flat(data, names, axes, height, hasEqualUnits) {
  const [xaxis, yaxis] = axes.map(axisOf);
  if (hasEqualUnits) yaxis.scaleanchor = "x";
  return { data, names, layout: { xaxis, yaxis, height, ...legendsOf(data) }, least: 320 };
}

// The first legend explains the colours, and the second explains the shapes and the rings.
function legendsOf(data) {
  const title = chosen.column?.levels && chosen.columnName;
  return { showlegend: data.some((trace) => trace.showlegend), legend: legendTitled(title), legend2: legendTitled(columnTitle(chosen.shape)) };
}

const legendKey = (name, symbol, color) => (
  { x: [null], y: [null], z: [null], mode: "markers", marker: { symbol, color }, name, showlegend: true, legend: "legend2" }
);

// A class with several shapes gets a round key, since Plotly would show the shape of its first row.
function groupTraces(opacity, axes) {
  const data = groups().map((group) => groupTrace(group, opacity, axes));
  if (!chosen.shape) return data;
  const colours = data.filter((trace) => trace.showlegend).map(({ name, marker, legendgroup, visible }) => (
    { ...legendKey(name, "circle", marker.color), legend: "legend", legendgroup, visible }
  ));
  const shapes = points.columns[chosen.shape].levels.map((name, i) => legendKey(escaped(name, 40), look.markers[i], look.ink));
  return [...data.map((trace) => ({ ...trace, showlegend: false })), ...colours, ...shapes];
}

function rowTraces(opacity, axes) {
  const data = groupTraces(opacity, axes);
  if (chosen.ellipses) data.push(...groups().filter(fitsEllipse).map((group) => ellipseTrace(group, axes)));
  for (const mark of Object.keys(points.marks)) {
    const key = legendKey(words[mark], `circle${HOLLOW[mark]}`, look.faint), legendgroup = `${mark} marks`;
    const rings = mark in RINGED && { ...ringTrace(marked(mark), axes, RINGED[mark]), legendgroup, visible: visibility(legendgroup) };
    data.push({ ...key, ...rings, showlegend: true });
  }
  return data;
}

const spaceViews = {
  scores(figure, width, zoom) {
    const { axes, row, found } = chosen, data = rowTraces(found ? 0.3 : 0.85, axes);
    const others = (found ?? []).filter((one) => one !== row);
    data.push(
      { ...ringTrace(others, axes, "diamond-open", row === null ? SOUGHT : "#666666", 12, 1), meta: "found" },
      { ...ringTrace(row === null ? [] : [row], axes, "diamond-open-dot", SOUGHT, 20, 3), meta: "chosen" },
    );
    const ringed = new Set([row, ...others, ...Object.keys(RINGED).flatMap(marked)]);
    const names = rowsToName(zoom).map((one) => {
      const [x, y] = placeOf(one);
      return { x, y, text: points.names[one], ringed: ringed.has(one), colour: one === row ? SOUGHT : undefined };
    });
    if (axes[1] !== STRIPS) return flat(data, names, axes, 460);
    const strips = chosen.column?.levels?.length ?? 1;
    return { ...flat(data, names, axes, Math.min(460, 160 + 90 * strips)), least: 70 + 18 * strips };
  },

  // Draw an evaluator's named points over the rows, or alone as a map with equal units.
  landmarks({ sets, over_rows: isOverRows = true }) {
    const axes = plane(), rows = { rows: everyRow.filter(isShown), color: look.faint, symbol: "circle" };
    const data = isOverRows ? [groupTrace(rows, 0.4, axes)] : [], names = [];
    sets.forEach(({ name, names: own, scores: places }, i) => {
      const [x, y] = axes.map((axis) => places.map((place) => valueAlong(place, axis)));
      const marker = { ...classLook(i), ...(isOverRows && { size: 12, symbol: "diamond" }) };
      data.push({ x, y, name: escaped(name, 40), hovertext: allEscaped(own), mode: "markers", marker, showlegend: true });
      names.push(...own.map((text, j) => ({ x: x[j], y: y[j], text, ringed: isOverRows })));
    });
    const view = flat(data, names, axes, 480, !isOverRows);
    view.layout.legend = {}; // The colours stand for the sets, and not for the explorer's column.
    return view;
  },

  biplot() {
    // A component's weights are a unit vector, while the loadings of a further axis have their size.
    const tips = weights.names.map((text, i) => {
      const [x, y] = plane().map((axis) => loading(i, axis) * (space.spreads[axis] ?? 1));
      return { x, y, text, length: Math.hypot(x, y) };
    });
    const longest = tips.filter((tip) => tip.length > 0).sort((a, b) => b.length - a.length);
    const { x, y } = at(everyRow, plane()), reach = x.map((a, i) => Math.hypot(a, y[i])).sort((a, b) => a - b);
    const scale = reach[Math.floor(0.98 * (reach.length - 1))] / longest[0]?.length;
    const names = longest.slice(0, look.mostArrows)
      .map((tip) => ({ ...tip, x: scale * tip.x, y: scale * tip.y, arrow: look.ink }));
    return flat(rowTraces(0.45, plane()), names, plane(), 480, true);
  },

  circle() {
    const correlation = readerOf(unpacked(circle.values), unpacked(further?.correlations));
    const names = circle.names.map((text, i) => ({
      x: correlation(i, plane()[0]), y: correlation(i, plane()[1]), text,
      arrow: i < circle.active ? look.ink : classLook(0).color,
    }));
    const line = { color: look.faint, width: 1 };
    const rim = { x: FULL_TURN.map(Math.cos), y: FULL_TURN.map(Math.sin), mode: "lines", line, hoverinfo: "skip" };
    return flat([rim], names, plane(), 480, true);
  },

  scores_3d() {
    const axes = [...plane(), otherAxis(plane())];
    const data = groupTraces(0.85, axes).map(inThreeDimensions);
    const [xaxis, yaxis, zaxis] = axes.map((axis) => ({ ...axisOf(axis), nticks: 5 }));
    return { data, layout: { ...legendsOf(data), scene: { xaxis, yaxis, zaxis } } };
  },
};
Object.assign(views, spaceViews);
