// Search the rows by name, and return {found, row, said}. `row` is set if one row is clearly meant.

function lookUp(text) {
  const wanted = [...text.trim()].slice(0, 80).join(""), lower = wanted.toLowerCase();
  if (!wanted) return { found: null, row: null, said: "" };
  const { names, undrawn } = points, total = names.length, isSample = points.total > total;
  const holds = (name) => name.toLowerCase().includes(lower);
  const found = everyRow.filter((row) => holds(names[row])), outside = (undrawn ?? []).filter(holds);
  const said = say("found", { count: found.length, total });

  const tests = [(name) => name === wanted, (name) => name.toLowerCase() === lower];
  if ((undrawn || !isSample) && found.length + outside.length === 1) tests.push(holds);
  for (const isMeant of tests) {
    const row = found.find((one) => isMeant(names[one])), name = outside.find(isMeant);
    if (row !== undefined) return { found, row, said };
    if (name) return { found: null, row: null, said: say("undrawn", { name, total }) };
  }
  return { found: found.length ? found : null, row: null, said: isSample ? `${said} · ${words.sample}` : said };
}
