// Turn the record's plain figures into Plotly's {data, layout}, and into the names to be placed.

const SOLID_MARKERS = "circle diamond square cross x circle-open diamond-open square-open".split(" ");
const NAMED_AXIS = { automargin: true, showgrid: false, zeroline: false, ticks: "", tickfont: { size: NAME_SIZE } };
const isText = (value) => typeof value === "string";
const allEscaped = (values, most) => values?.map((value) => (isText(value) ? escaped(value, most) : value));
const namedAxis = (ticktext) => ({ ...NAMED_AXIS, ticktext, tickvals: [...ticktext.keys()] });
const dotSize = (count) => (count < 300 ? 8 : 5);

function titledAxis(title, values = [], isLog = false) {
  const text = escaped(title, 60);
  const axis = { title: { text, standoff: 6, font: { size: 12 } }, automargin: true, gridcolor: "#eee", zerolinecolor: "#ccc", exponentformat: "e" };
  if (values.some(isText)) return { ...axis, type: "category", range: [-0.5, new Set(values).size - 0.5] };
  const shown = values.filter((value) => value !== null && (value > 0 || !isLog)).sort((a, b) => a - b);
  if (!isLog) {
    const hasFewSteps = shown.every(Number.isInteger) && shown.at(-1) - shown[0] < 8;
    return { ...axis, dtick: hasFewSteps ? 1 : undefined };
  }
  // Plotly's own ticks would label 0.02 and 200 alike, as a small 2.
  const decades = Math.log10(shown.at(-1) / shown[0]);
  if (decades > 3) return { ...axis, type: "log", dtick: Math.ceil(decades / 8), exponentformat: "power" };
  return { ...axis, type: "log", dtick: decades > 1 ? "D2" : undefined, tickformat: "~g" };
}

// A 3-D plot has other markers, and draws them larger.
function inThreeDimensions(trace) {
  const solid = (symbol) => SOLID_MARKERS[look.markers.indexOf(symbol.split("-open")[0])];
  const { symbol, size = 8 } = trace.marker;
  const marker = { ...trace.marker, symbol: isText(symbol) ? solid(symbol) : symbol.map(solid), size: size / 2 };
  return { ...trace, type: "scatter3d", marker };
}

function seriesTrace({ name, x, y, z, text, low, high, style, color, symbol, dotted, large }, size) {
  const trace = { name: escaped(name, look.longestLabel), x: allEscaped(x, 60), y: allEscaped(y, 60), z, hovertext: allEscaped(text) };
  if (low) {
    const distances = (ends) => ends.map((end, i) => Math.abs((end ?? y[i]) - y[i]));
    trace.error_y = { array: distances(high), arrayminus: distances(low), symmetric: false, color };
  }
  if (style === "bars") return { ...trace, type: "bar", marker: { color } };
  trace.marker = { color, symbol, size: large ? 12 : size, opacity: 0.85 };
  trace.line = { color, dash: style === "dashes" ? "dash" : "solid" };
  trace.mode = style === "points" ? "markers" : `lines${dotted ? "+markers" : ""}`;
  return z ? inThreeDimensions(trace) : trace;
}

// A dendrogram lies on its side, where every name has a line of its own at any width.
function onItsSide({ data, layout }) {
  const tips = new Set(data.flatMap((trace) => trace.x)).size;
  const yaxis = { ...NAMED_AXIS, type: "category", dtick: 1, range: [tips - 0.5, -0.5] };
  const turned = data.map((trace) => ({ ...trace, x: trace.y, y: trace.x }));
  return { data: turned, layout: { ...layout, xaxis: layout.yaxis, yaxis, height: 60 + 14 * tips }, least: 60 + 12 * tips };
}

// Each function takes a figure and its width. A plot can shrink to `least` pixels in height.
const views = {
  plot(figure) {
    const [xs, ys] = ["x", "y"].map((axis) => figure.series.flatMap((series) => series[axis]));
    const data = figure.series.map((series) => seriesTrace(series, dotSize(xs.length)));
    const xaxis = figure.x_dates ? { ...titledAxis(figure.x_title), type: "date" } : titledAxis(figure.x_title, xs, figure.log_x);
    const yaxis = titledAxis(figure.y_title, ys, figure.log_y);
    const layout = { showlegend: data.length > 1, legend: legendTitled(figure.legend_title), height: figure.id === "scree_plot" ? 280 : 400 };
    if (figure.z_title) return { data, layout: { ...layout, scene: { xaxis, yaxis, zaxis: titledAxis(figure.z_title) } } };
    if (figure.from_zero) yaxis.rangemode = "tozero";
    if (figure.equal) yaxis.scaleanchor = "x";
    const marks = Object.entries(figure.marks);
    const line = { color: look.ink, width: 1, dash: "dot" };
    const shapes = marks.map(([, x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line }));
    const annotations = marks.map(([name, x]) => ({
      text: escaped(name, 60), x: figure.log_x ? Math.log10(x) : x, yref: "paper", y: 0.5, xanchor: "right",
      textangle: -90, showarrow: false, font: { size: NAME_SIZE }, bgcolor: "rgba(255,255,255,0.7)",
    }));
    const names = figure.notes.flatMap(({ x, y, text, style }) => (
      x.map((_, i) => ({ x: x[i], y: y[i], text: text?.[i] ?? "", arrow: style === "arrows" ? look.ink : null }))
    )).filter(({ x, y }) => x !== null && y !== null);
    const plot = { data, names, layout: { ...layout, xaxis, yaxis, shapes, annotations } };
    return figure.series.some(({ style }) => style === "branches") ? onItsSide(plot) : plot;
  },

  ranking({ series, x_title, format }) {
    const names = [];
    const data = series.map(({ name, x, text, color }) => {
      if (name) names.push(`<b>${escaped(name, 60)}</b>`);
      const y = text.map((bar) => names.push(escaped(bar, LONGEST_NAME)) - 1);
      return {
        type: "bar", orientation: "h", x, y, marker: { color }, hoverinfo: "text+x", hovertext: allEscaped(text),
        texttemplate: `%{x:${format}}`, textfont: { size: 10 },
      };
    });
    const yaxis = { ...namedAxis(names), range: [names.length - 0.5, -0.5] };
    const layout = { xaxis: titledAxis(x_title), yaxis, barmode: "overlay", height: 60 + 17 * names.length };
    return { data, layout, least: 60 + 14 * names.length };
  },

  // The columns that do not fit the width continue in a band below.
  heatmap({ rows, columns, values, format }, width) {
    const widest = (names) => Math.max(...names.map(nameWidth));
    const margin = { l: widest(rows) + 8, r: format ? 4 : 70, b: 8 };
    const room = width - margin.l - margin.r;
    const bands = Math.ceil(columns.length / Math.max(1, Math.floor(room / (format ? 38 : 15))));
    const across = Math.ceil(columns.length / bands);
    const isUpright = widest(columns) > room / across;
    const head = 16 + (isUpright ? widest(columns) : NAME_HEIGHT);
    const body = rows.length * Math.max(18, Math.min(45, 330 / rows.length / bands));
    const whole = bands * (head + body) - head;
    const zmax = values.flat().reduce((most, x) => Math.max(most, Math.abs(x)), 0) || 1;
    const axisOf = (names) => ({ ...namedAxis(allEscaped(names, LONGEST_NAME)), automargin: false });
    const layout = { margin: { ...margin, t: head }, height: head + whole + margin.b };
    const data = Array.from({ length: bands }, (_, band) => {
      const cut = (row) => row.slice(band * across, (band + 1) * across), n = band ? band + 1 : "";
      const top = whole - band * (head + body);
      layout[`xaxis${n}`] = { ...axisOf(cut(columns)), anchor: `y${n}`, side: "top", range: [-0.5, across - 0.5], tickangle: isUpright ? -90 : 0 };
      layout[`yaxis${n}`] = { ...axisOf(rows), anchor: `x${n}`, autorange: "reversed", domain: [Math.max(0, top - body) / whole, top / whole] };
      return {
        type: "heatmap", z: values.map(cut), zmin: -zmax, zmax, xaxis: `x${n}`, yaxis: `y${n}`, xgap: 1, ygap: 1,
        hovertext: rows.map((row) => cut(columns).map((column) => escaped(`${row}, ${column}`))), hoverinfo: "text+z",
        colorscale: look.diverging.map((colour, i) => [i / 2, colour]), colorbar: { thickness: 12, outlinewidth: 0 },
        showscale: !band && !format, texttemplate: format && `%{z:${format}}`, textfont: { size: NAME_SIZE },
      };
    });
    return { data, layout, least: layout.height };
  },
};
