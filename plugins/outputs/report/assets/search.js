// Search the rows by name, and return {found, row, said}. `row` is set if one row is clearly meant.

function lookUp(text) {
  const wanted = [...text.trim()].slice(0, 80).join(""), lower = wanted.toLowerCase();
  if (!wanted) return { found: null, row: null, said: "" };
  const { names, total, undrawn } = points, count = (n) => n.toLocaleString("en");
  const holds = (name) => name.toLowerCase().includes(lower);
  const found = everyRow.filter((row) => holds(names[row])), outside = (undrawn ?? []).filter(holds);
  const sampled = total > names.length, unknown = sampled && !undrawn;
  const sample = `the sample of ${count(names.length)} rows that is drawn`;
  const tally = `${count(found.length)} of ${count(names.length)} rows${sampled ? " that are drawn" : ""}`;

  const tests = [(name) => name === wanted, (name) => name.toLowerCase() === lower];
  if (!unknown && found.length + outside.length === 1) tests.push(holds);
  for (const isMeant of tests) {
    const meant = found.filter((row) => isMeant(names[row])), absent = outside.find(isMeant);
    if (meant.length) {
      return { found, row: meant[0], said: meant.length > 1 ? `${tally}; ${meant.length} have this name` : tally };
    }
    if (absent) return { found: null, row: null, said: `“${absent}” is outside ${sample}. scores.csv has it.` };
  }
  let said = found.length || sampled ? tally : `No row's name holds “${wanted}”.`;
  if (outside.length) said += `, and ${count(outside.length)} outside that sample`;
  if (unknown) said = `No row “${wanted}” is in ${sample}; scores.csv has all ${count(total)}. It is part of ${count(found.length)} names here.`;
  return { found: found.length ? found : null, row: null, said };
}
