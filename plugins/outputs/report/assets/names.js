// Place names beside their points without overlaps. paper/labels.py does the same for print.

const FONT = "system-ui, sans-serif", NAME_SIZE = 11, NAME_HEIGHT = 15, LONGEST_NAME = 24;
const RINGS = [5, 9, 14, 20, 28, 38, 50, 65, 85, 110, 140, 180, 230];
const NEAR = 10; // a name that is further from its point gets a line to it
const TURNS = Array.from({ length: 16 }, (_, i) => (i * Math.PI) / 8);
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${NAME_SIZE}px ${FONT}`;

function shortened(text, most) {
  const letters = [...String(text)];
  return letters.length <= most ? letters.join("") : `${letters.slice(0, most - 1).join("")}…`;
}

// Plotly reads markup in text.
function escaped(text, most = 200) {
  const codes = { "&": "&amp;", "<": "&lt;", ">": "&gt;", "%{": "%&#123;" };
  return shortened(text, most).replace(/[&<>]|%\{/g, (found) => codes[found]);
}

function nameWidth(text) {
  return ruler.measureText(shortened(text, LONGEST_NAME)).width + 4;
}

// Give each label {x, y, width, outward, name} the best free box, in pixels. A good box is near its
// point, covers few obstacles and lies beyond an arrow's tip. A label without room gets no `box`.
function placeLabels(labels, obstacles, width, height) {
  const near = (a, b, reach) => (a.x - b.x) ** 2 + (a.y - b.y) ** 2 < reach ** 2;
  const crowd = new Map(labels.map((one) => [one, labels.filter((x) => near(x, one, 50)).length]));
  const side = (share) => Math.max(-1, Math.min(1, 1.5 * share));
  const placed = [];
  for (const label of [...labels].sort((a, b) => !a.name.colour - !b.name.colour || crowd.get(b) - crowd.get(a))) {
    const w = label.width / 2, h = NAME_HEIGHT / 2;
    let least = Infinity;
    for (const ring of RINGS.slice(label.name.colour ? 2 : Number(Boolean(label.name.ringed)))) {
      if (ring >= least) break;
      const others = obstacles.filter((x) => near(x, label, ring + 2 * w + 25) && !near(x, label, 0.5));
      for (const turn of TURNS) {
        const x = label.x + ring * Math.cos(turn) + w * side(Math.cos(turn));
        const y = label.y + ring * Math.sin(turn) + h * side(Math.sin(turn));
        const meets = (other, a, b) => Math.abs(other.x - x) < w + a && Math.abs(other.y - y) < h + b;
        if (x < w || x > width - w || y < h || y > height - h) continue;
        if (placed.some((box) => meets(box, box.w, h))) continue;
        // Without a line to its point, a name must be clearly nearer to that than to any other.
        const gap = (point) => Math.hypot(Math.max(0, Math.abs(point.x - x) - w), Math.max(0, Math.abs(point.y - y) - h));
        if (ring <= NEAR && !label.name.arrow && others.some((point) => point.isMark && gap(point) < gap(label) + 4)) continue;
        const covered = others.filter((point) => meets(point, 6, 3));
        let cost = ring + 25 * Math.min(4, covered.length);
        if (!label.name.arrow && !label.name.colour && covered.some((point) => point.isMark)) cost += 50;
        if (cost >= least) continue;
        const leader = ring > NEAR ? along(label, { x: label.x + ring * Math.cos(turn), y: label.y + ring * Math.sin(turn) }) : [];
        const isIn = (box) => (step) => Math.abs(step.x - box.x) < box.w && Math.abs(step.y - box.y) < h;
        cost += 40 * placed.filter((box) => leader.some(isIn(box)) || box.leader.some(isIn({ x, y, w }))).length;
        if (label.outward !== undefined) cost += 12 * (1 - Math.cos(turn - label.outward));
        const isCrossed = (point) => point.isMark && leader.slice(1).some((step) => near(step, point, 7));
        if (cost < least && others.some(isCrossed)) cost += 30;
        if (cost < least) [least, label.box] = [cost, { x, y, w, leader, far: ring > NEAR }];
      }
    }
    if (label.box) placed.push(label.box);
  }
}

// Return a point every few pixels from one end of a line to the other.
function along(start, end) {
  const steps = Math.min(100, Math.ceil(Math.hypot(end.x - start.x, end.y - start.y) / 12) || 1);
  return Array.from({ length: steps + 1 }, (_, i) => ({
    x: start.x + (i / steps) * (end.x - start.x), y: start.y + (i / steps) * (end.y - start.y),
  }));
}

// Return Plotly's annotations for names {x, y, text, arrow, colour}. `arrow` is the arrow's
// colour, and a name with a `colour` of its own stands out.
function annotationsFor(element, names) {
  const { xaxis, yaxis } = element._fullLayout;
  const pixel = (x, y) => ({ x: xaxis.d2p(x), y: yaxis.d2p(y) });
  const inView = ({ x, y }) => x >= 0 && x <= xaxis._length && y >= 0 && y <= yaxis._length;
  const obstacles = element.data.filter((x) => x.opacity !== 0 && x.visible !== "legendonly" && x.meta !== "ellipse").flatMap((trace) => {
    const places = trace.x.map((x, i) => pixel(x, trace.y[i]));
    const isLine = trace.mode?.includes("lines");
    return isLine ? places.slice(1).flatMap((end, i) => along(places[i], end)) : places.map((x) => ({ ...x, isMark: true }));
  });
  const origin = pixel(0, 0), notes = [];
  const labels = names.map((name) => ({ ...pixel(name.x, name.y), name, width: nameWidth(name.text) * (name.colour ? 1.15 : 1) }));
  for (const label of labels.filter(({ name }) => name.arrow)) {
    const { x, y, arrow } = label.name, [dx, dy] = [label.x - origin.x, label.y - origin.y];
    const tail = { ax: 0, ay: 0, axref: "x", ayref: "y" };
    notes.push({ x, y, ...tail, text: "", arrowhead: 2, arrowwidth: 1.2, arrowcolor: arrow });
    label.outward = Math.atan2(dy, dx);
    obstacles.push(...along(origin, label));
  }
  const shown = labels.filter((label) => label.name.text && inView(label));
  placeLabels(shown, obstacles, xaxis._length, yaxis._length);
  for (const { name, box, x, y } of shown.filter((label) => label.box)) {
    const leader = { ax: box.x - x, ay: box.y - y, arrowhead: 0, arrowwidth: 0.8, standoff: 3 };
    notes.push({
      x: xaxis.p2l(x), y: yaxis.p2l(y), name: "name", text: escaped(name.text, LONGEST_NAME),
      font: { size: NAME_SIZE, color: name.colour ?? name.arrow ?? look.ink, weight: name.colour ? 700 : 400 }, borderpad: 0, borderwidth: 0,
      xanchor: "center", yanchor: "middle", showarrow: box.far, arrowcolor: "#666666",
      ...(box.far ? leader : { xshift: box.x - x, yshift: y - box.y }),
    });
  }
  return notes;
}
