// Parallel coordinates above a table. A place on an axis runs from 0 at the bottom to 1 at the top.
const [WIDTH, TOP, HEIGHT, JITTER] = [1160, 46, 280, 0.012];
const yOf = (place) => TOP + HEIGHT * (1 - place);
const short = (text) => (/^\d+\.\d+$/.test(text) ? String(Number(Number(text).toPrecision(3))) : text);

function draw(parent, name, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function explore(box) {
  const plot = box.querySelector(".plot");
  const { axes, shades } = JSON.parse(plot.dataset.cells);
  const { rows, headings, select } = tables.get(box.querySelector(".table"));
  const svg = draw(plot, "svg", { viewBox: `0 0 ${WIDTH} ${TOP + HEIGHT + 16}`, role: "group" });
  svg.style.setProperty("--opacity", Math.min(0.9, Math.max(0.15, 6 / Math.sqrt(rows.length))));
  axes.forEach((axis, n) => (axis.x = (WIDTH * (n + 0.5)) / axes.length));

  // A pale picture of all lines lies behind the selected ones, so that a drag repaints only those.
  const [all, lines] = [draw(svg, "image", { width: WIDTH }), []];
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: yOf(-0.05) });
  const pale = Object.assign(canvas.getContext("2d"), { strokeStyle: "#e8ebef" });
  for (const row of [...rows.keys()].sort((a, b) => shades[a] - shades[b])) {
    // A grid's lines would hide each other.
    const shift = JITTER * (2 * ((row * 0.618034) % 1) - 1);
    const points = axes.map((axis) => `${axis.x},${yOf(axis.places[row] + axis.isEven * shift)}`);
    const stroke = `color-mix(in srgb, var(--blue) ${100 * shades[row]}%, #98a2ae)`;
    lines[row] = draw(svg, "polyline", { points: points.join(" "), style: `stroke: ${stroke}` });
    pale.stroke(new Path2D(`M${points.join(" ")}`));
  }
  all.setAttribute("href", canvas.toDataURL());

  function update() {
    const chosen = rows.map((_, row) => axes.every((axis) => axis.holds(axis.places[row])));
    lines.forEach((line, row) => line.classList.toggle("out", !chosen[row]));
    axes.forEach((axis) => axis.show());
    select(new Set(rows.filter((_, row) => chosen[row])));
    const [count, total] = [chosen.filter(Boolean).length, rows.length].map((n) => n.toLocaleString("en"));
    box.querySelector("[role=status]").textContent = `${count} of ${total} cells selected`;
    all.classList.toggle("out", count === total);
  }

  for (const axis of axes) {
    const column = headings.findIndex((heading) => heading.textContent === axis.name);
    addAxis(svg, axis, (row) => rows[row].cells[column].firstChild?.data ?? "null", update);
  }
  const onClick = (selector, spans) =>
    box.querySelector(selector)?.addEventListener("click", () => {
      axes.forEach((axis) => (axis.spans = spans(axis)));
      update();
    });
  onClick(".all", () => [[0, 1]]);
  onClick(".safe", (axis) => (axis.bands.length ? structuredClone(axis.bands) : [[0, 1]]));
  update();
}

function addAxis(svg, axis, textOf, update) {
  const group = draw(svg, "g", { transform: `translate(${axis.x})`, "data-axis": axis.name });
  const box = (low, high) => ({ y: yOf(high) - 4, height: HEIGHT * (high - low) + 8 });
  draw(group, "text", { y: 14, class: "name" }, axis.name);
  const readout = draw(group, "text", { y: 30, class: "readout" });
  draw(group, "line", { y1: yOf(0), y2: yOf(1) });
  for (const band of axis.bands) draw(group, "rect", { x: -3, width: 6, ...box(...band), class: "band" });
  for (const [text, place] of axis.ticks) draw(group, "text", { x: -12, y: yOf(place), class: "tick" }, text);
  const brush = draw(group, "rect", { x: -9, width: 18, class: "brush" });
  const track = draw(group, "rect", { x: -24, width: 48, ...box(-0.03, 1.03), class: "track" });

  // The handles stop at the values that some cell has.
  const rowAt = new Map(axis.places.map((place, row) => [place, row]));
  const stops = [...rowAt.keys()].sort((a, b) => a - b);
  const held = () => stops.filter(axis.holds);
  const hull = () => [Math.min(...axis.spans.flat()), Math.max(...axis.spans.flat())];
  const choose = (low, high) => ((axis.spans = [[low, high]]), update());
  axis.spans = [[0, 1]];
  axis.holds = (place) => axis.spans.some(([low, high]) => low <= place && place <= high);

  const handles = ["least", "greatest"].map((end, side) => {
    const slider = { role: "slider", tabindex: 0, "aria-label": `${end} ${axis.name}` };
    const range = { "aria-orientation": "vertical", "aria-valuemin": 0, "aria-valuemax": stops.length - 1 };
    const handle = draw(group, "rect", { x: -9, width: 18, height: 4, class: "handle", ...slider, ...range });
    handle.addEventListener("keydown", (event) => {
      const [step, all] = [Math.ceil(stops.length / 50), stops.length];
      const moves = { ArrowUp: step, ArrowRight: step, ArrowDown: -step, ArrowLeft: -step };
      const move = { ...moves, PageUp: 5 * step, PageDown: -5 * step, Home: -all, End: all }[event.key];
      if (event.key === "Escape") choose(0, 1);
      if (!move) return;
      event.preventDefault();
      const ends = handles.map((each) => Number(each.ariaValueNow));
      const [least, most] = side ? [ends[0], all - 1] : [0, ends[1]];
      ends[side] = Math.min(most, Math.max(least, ends[side] + move));
      choose(...ends.map((index) => stops[index]));
    });
    return handle;
  });

  axis.show = () => {
    const [inside, [low, high]] = [held(), hull()];
    const ends = inside.length ? [inside[0], inside.at(-1)] : [stops[0], stops.at(-1)];
    const texts = ends.map((place) => textOf(rowAt.get(place)));
    const isNarrowed = inside.length < stops.length;
    readout.textContent = !isNarrowed ? "" : inside.length ? [...new Set(texts.map(short))].join(" to ") : "none";
    brush.setAttribute("y", box(low, high).y);
    brush.setAttribute("height", isNarrowed ? box(low, high).height : 0);
    handles.forEach((handle, side) => {
      handle.setAttribute("y", side ? yOf(high) - 8 : yOf(low) + 4);
      [handle.ariaValueNow, handle.ariaValueText] = [stops.indexOf(ends[side]), texts[side]];
    });
  };

  const placeOf = (event) => {
    const { y } = new DOMPoint(0, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return Math.min(1, Math.max(0, 1 - (y - TOP) / HEIGHT));
  };
  track.addEventListener("pointerdown", (down) => {
    const start = placeOf(down);
    track.setPointerCapture(down.pointerId);
    track.onpointermove = (event) => choose(...[start, placeOf(event)].sort((a, b) => a - b));
    track.onlostpointercapture = () => (track.onpointermove = null);
    choose(0, 1);
  });
}

document.querySelectorAll(".explorer").forEach(explore);
