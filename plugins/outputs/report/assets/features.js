// This table lists the features that match a search, by their weight on the explorer's first axis.

function showFeatures() {
  const figure = byId("features");
  if (!figure) return;
  const { names, total } = weights, wanted = figure.querySelector("input").value.trim().toLowerCase();
  const stored = (axis) => isFurther(axis) || axis < loadings[0].length;
  const axes = [...new Set([...plane(), 0, 1, 2])].filter((axis) => axis < STRIPS && stored(axis)).slice(0, 3);
  const found = [...names.keys()].filter((i) => names[i].toLowerCase().includes(wanted));
  found.sort((a, b) => Math.abs(loading(b, axes[0])) - Math.abs(loading(a, axes[0])));
  const lines = found.slice(0, 20).map((i) => tableRow(names[i], axes.map((axis) => loading(i, axis).toFixed(3))));
  figure.querySelector("table").replaceChildren(tableRow(words.features, axes.map(markedName), "th"), ...lines);
  const count = say("heaviest", { count: lines.length, total: found.length, axis: axisName(axes[0]) });
  figure.lastElementChild.textContent = names.length < total ? `${count} ${words.more_features}` : count;
}

byId("features")?.addEventListener("input", showFeatures);
showFeatures();
