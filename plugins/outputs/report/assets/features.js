// This table lists the features that match a search, by their weight in one component.

function setUpFeatures(figure) {
  const MOST_LINES = 20, input = figure.querySelector("input");
  const lower = weights.names.map((name) => name.toLowerCase());
  const kept = space.titles.map((_, axis) => axis).slice(0, loadings[0].length);
  let sortedBy = 0;

  function show() {
    const room = Math.max(2, Math.min(8, Math.floor((figure.clientWidth - 190) / 68)));
    const first = chosen.axes.filter((axis) => kept.includes(axis));
    const axes = [...new Set([...first, ...kept.slice(0, space.k)])].slice(0, room).sort((a, b) => a - b);
    if (!axes.includes(sortedBy)) sortedBy = axes[0];
    const wanted = input.value.trim().toLowerCase();
    const found = [...lower.keys()].filter((i) => lower[i].includes(wanted));
    found.sort((a, b) => Math.abs(loadings[b][sortedBy]) - Math.abs(loadings[a][sortedBy]));

    const headings = axes.map((axis) => {
      const button = make("button", `${space.prefix}${axis + 1}`, { onclick: () => show((sortedBy = axis)) });
      return make("th", axis < space.k ? button : [button, make("div", look.notKept, { className: "quiet" })], { className: "number", ariaSort: axis === sortedBy ? "other" : null });
    });
    const lines = found.slice(0, MOST_LINES).map((i) => make("tr", [
      make("td", weights.names[i]),
      ...axes.map((axis) => make("td", loadings[i][axis].toFixed(3).replace(/^-(?=[0.]+$)/, ""), { className: "number" })),
    ]));
    figure.querySelector("table").replaceChildren(make("tr", [make("th", "feature"), ...headings]), ...lines);
    const count = (n) => n.toLocaleString("en");
    figure.lastElementChild.textContent =
      `${lines.length} of ${count(found.length)}, the heaviest in ${space.prefix}${sortedBy + 1} first. ` +
      (lower.length < weights.total
        ? `The ${count(lower.length)} most prominent features are here, and all in components.csv.`
        : "Click a heading to sort by it.");
  }

  input.oninput = show;
  onNewAxes.push(show);
  addEventListener("resize", show);
  show();
}

if (byId("features")) setUpFeatures(byId("features"));
