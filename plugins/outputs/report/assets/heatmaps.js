// Fit a heat map to a width. Columns that do not fit continue in a band below, with their numbers.

function heatmapAt(width, { data: [trace], layout }) {
  const { xaxis, yaxis } = layout, columns = xaxis.ticktext.length, rows = yaxis.ticktext.length;
  const widest = ({ ticktext }) => Math.max(...ticktext.map((text) => ruler.measureText(text).width));
  const margin = { l: widest(yaxis) + 12, r: trace.texttemplate ? 4 : 70, b: 8 };
  const room = width - margin.l - margin.r, least = trace.texttemplate ? 38 : 15;
  const across = Math.ceil(columns / Math.ceil(columns / Math.max(1, Math.floor(room / least))));
  const bands = Math.ceil(columns / across), upright = widest(xaxis) + 6 > room / across;
  const head = 16 + (upright ? widest(xaxis) : NAME_HEIGHT);
  const body = bands > 1 ? 20 * rows : layout.height - 70, whole = bands * (head + body) - head;
  const zmax = trace.z.flat().reduce((most, x) => Math.max(most, Math.abs(x)), 0) || 1;

  const own = { ...layout, margin: { ...margin, t: head }, height: head + whole + margin.b };
  const shared = { automargin: false, tickfont: { size: NAME_SIZE } };
  const data = Array.from({ length: bands }, (_, band) => {
    const cut = (row) => row.slice(band * across, (band + 1) * across), n = band ? band + 1 : "";
    const top = whole - band * (head + body);
    own[`xaxis${n}`] = {
      ...xaxis, ...shared, anchor: `y${n}`, range: [-0.5, across - 0.5], tickangle: upright ? -90 : 0,
      ticktext: cut(xaxis.ticktext), tickvals: cut(xaxis.ticktext).map((_, i) => i),
    };
    own[`yaxis${n}`] = { ...yaxis, ...shared, anchor: `x${n}`, domain: [Math.max(0, top - body) / whole, top / whole] };
    return {
      ...trace, z: trace.z.map(cut), hovertext: trace.hovertext.map(cut), xaxis: `x${n}`, yaxis: `y${n}`,
      zmin: -zmax, zmax, showscale: !band && !trace.texttemplate, textfont: { size: NAME_SIZE },
    };
  });
  return { data, layout: own };
}
