// This file holds the run's scores and weights, and the choices that were made in the explorer.

// Unpack a table of the space into its rows.
function unpacked(table) {
  if (!table) return null;
  const bytes = atob(table.float32), [height, width] = table.shape;
  const buffer = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) buffer[i] = bytes.charCodeAt(i);
  const cells = Float64Array.from(new Float32Array(buffer.buffer), (x) => x * table.scale);
  return Array.from({ length: height }, (_, i) => cells.subarray(i * width, (i + 1) * width));
}

const { points, weights, circle, further } = space ?? {};
const scores = unpacked(points?.scores), loadings = unpacked(weights?.values);
const everyRow = points ? points.names.map((_, i) => i) : [];
const HOLLOW = { test: "-open", validation: "-open-dot" };
const RINGED = { flagged: "circle-open", supplementary: "square-open" };
const marked = (mark) => points.marks[mark] ?? [];
const hollow = new Map(
  Object.entries(points ? HOLLOW : {}).flatMap(([mark, ending]) => marked(mark).map((row) => [row, ending])),
);

// The axes are the components, and then any further axes, such as rotated factors.
const COMPONENTS = space?.titles.length;
const axisTitles = space ? [...space.titles, ...(further?.titles ?? [])] : [];
const STRIPS = axisTitles.length; // As the second axis, this value gives each class a strip.
const isFurther = (axis) => axis >= COMPONENTS;
const axisName = (axis) => (isFurther(axis) ? further.names[axis - COMPONENTS] : `${space.prefix}${axis + 1}`);
const columnTitle = (name) => (name === "cluster" ? words.cluster : name); // Other columns have the user's names.
const markedName = (axis) => axisName(axis) + (axis < space.k || isFurther(axis) ? "" : ` (${words.not_kept})`);

// Return a function of a row and an axis that reads the components' table or the further axes' table.
function readerOf(ofComponents, ofFurther) {
  return (row, axis) => (isFurther(axis) ? ofFurther[row][axis - COMPONENTS] : ofComponents[row][axis]);
}

// Given a value for each component, such as a point's scores, return the value along any axis.
function valueAlong(values, axis) {
  if (!isFurther(axis)) return values[axis];
  return mixing.reduce((sum, row, i) => sum + row[axis - COMPONENTS] * (values[i] ?? 0), 0);
}

const mixing = unpacked(further?.mixing);
const storedScore = readerOf(scores, unpacked(further?.scores));
const loading = readerOf(loadings, unpacked(further?.loadings));
const score = (row, axis) => (axis === STRIPS ? placeInStrip(row) : storedScore(row, axis));
const rounded = (x) => (Number.isFinite(x) ? String(Number(x.toPrecision(4))) : "–");

// `column` gives the colours, and is null, {levels, codes} or {numbers}. `shape` is a column's name.
const chosen = {
  axes: [0, 1], column: null, columnName: "", shape: "", names: false, ellipses: false, found: null, row: null,
  hidden: new Set(), // the classes that were switched off in the legend
};
const visibility = (name) => (chosen.hidden.has(name) ? "legendonly" : true);
const placeOf = (row, axes = chosen.axes) => axes.map((axis) => score(row, axis));
const isShown = (row) => !chosen.hidden.has(groupName(row));
const isWithin = (zoom, row) => !zoom || placeOf(row).every((x, i) => {
  const [low, high] = [zoom.xaxis, zoom.yaxis][i];
  return low <= x && x <= high;
});

function groupName(row) {
  const { column } = chosen;
  if (column?.levels) return column.levels[column.codes[row]];
  return column && !Number.isFinite(column.numbers[row]) ? words.no_value : undefined;
}

// The first class is on top. Within its strip a row is scattered, whatever its place in the file.
function placeInStrip(row) {
  const share = ((row + 1) * 0.618034) % 1; // steps of the golden ratio fill it evenly, with no trend
  return 0.6 * (share - 0.5) - (chosen.column?.codes?.[row] ?? 0);
}

// Return the chosen axes for a figure that needs two components.
function plane() {
  const [across, up] = chosen.axes;
  return [across, up === STRIPS ? otherAxis([across]) : up];
}

// Return the first axis that is not taken. A further axis gets another further axis, if there is one.
function otherAxis(taken) {
  const free = [...axisTitles.keys()].filter((axis) => !taken.includes(axis));
  return free.find((axis) => isFurther(axis) === isFurther(taken[0])) ?? free[0];
}
