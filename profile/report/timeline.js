"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const commas = (number) => Math.round(number).toLocaleString("en-US");
const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(value, highest));

function rows(flat, width, make) {
  return Array.from({length: flat.length / width}, (_, i) => make(...flat.slice(i * width, (i + 1) * width)));
}

// An item is a box in a lane: an instruction, or a stretch of the critical path.
const patterns = data.patterns.map(([text, work, lane, bytes, uops]) => ({text, work, lane, bytes, uops}));
const instructions = rows(data.instructions, 6, (pattern, dram, launch, index, begin, cycles) =>
  ({pattern: patterns[pattern], work: patterns[pattern].work, dram, launch, index, begin, end: begin + cycles}));
const tokens = rows(data.tokens, 2, (giver, taker) => ({giver: instructions[giver], taker: instructions[taker]}));
let lastCycle = data.origin;
const path = rows(data.path, 3, (of, work, cycles) =>
  ({of: instructions[of], work, begin: lastCycle, end: lastCycle += cycles}));
const lanes = data.modules.map((name, lane) => ({name, items: instructions.filter((one) => one.pattern.lane === lane)}));
lanes.push({name: "critical", items: path});

// A network's layers. A span is a stretch of time that one of them takes.
const layerButtons = [...document.querySelectorAll("[data-layer]")];
const layerNames = layerButtons.map((button) => button.textContent);
const spans = rows(data.spans, 3, (layer, begin, end) => ({layer, begin, end}));
data.layers.forEach((layer, i) => instructions[i].layerName = layerNames[layer]);
$("spans").hidden = spans.length === 0;

const whole = {begin: data.origin, end: Math.max(lastCycle, data.origin + 1)};
let view = whole;
let selected = null;
let hovered = null;

const GUTTER = 68, AXIS = 26, PITCH = 57, HEIGHT = 34;
const NARROWEST_BOX = 1.2, MOST_ARROWS = 120, FEWEST_CYCLES = 16;
const laneTop = (lane) => AXIS + lane * PITCH;
const plotWidth = () => Math.max($("timeline").clientWidth - GUTTER, 1);
const toX = (cycle, range = view) => GUTTER + (cycle - range.begin) / (range.end - range.begin) * plotWidth();
const toCycle = (x, range = view) => range.begin + (x - GUTTER) / plotWidth() * (range.end - range.begin);
const colour = (name) => getComputedStyle(document.body).getPropertyValue("--" + name.replace(" ", "-"));
const textOf = (one) => one.pattern.text.replace("*", one.dram);

// The position of the first item that ends after `cycle`.
function firstAfter(items, cycle) {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >> 1;
    if (items[middle].end > cycle) high = middle; else low = middle + 1;
  }
  return low;
}

// Drawing

function prepare(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px " + getComputedStyle(document.body).fontFamily;
  pen.textBaseline = "middle";
  return pen;
}

function drawLabel(pen, item, left, right, y) {
  if (right - left < 24) return;
  const work = data.works[item.work];
  const full = item.of ? work : textOf(item);
  const choices = [full, full.split(" ").slice(0, 2).join(" "), work.startsWith("load") ? work.slice(5) : full.split(" ")[0]];
  const label = choices.find((text) => pen.measureText(text).width <= right - left - 8);
  pen.fillStyle = "#fff";
  if (label) pen.fillText(label, left + 4, y);
}

// Items too narrow to see pile up in columns, whose heights are their shares of the time.
function drawLane(pen, items, range, top, height) {
  const colours = data.works.map(colour);
  const columns = colours.map(() => new Float32Array(Math.ceil(plotWidth()) + 1));
  pen.fillStyle = colour("lane");
  pen.fillRect(GUTTER, top, plotWidth(), height);
  const width = plotWidth();
  const scale = width / (range.end - range.begin);
  for (let i = firstAfter(items, range.begin); i < items.length && items[i].begin < range.end; ++i) {
    const item = items[i];
    const left = Math.max((item.begin - range.begin) * scale, 0);
    const right = Math.min((item.end - range.begin) * scale, width);
    if (right - left < NARROWEST_BOX) {
      for (let x = Math.floor(left); x < right; ++x) columns[item.work][x] += Math.min(right, x + 1) - Math.max(left, x);
      continue;
    }
    pen.fillStyle = colours[item.work];
    pen.fillRect(GUTTER + left, top, right - left - (right - left > 5 ? 0.6 : 0), height);
    if (height === HEIGHT) drawLabel(pen, item, GUTTER + left, GUTTER + right, top + height / 2);
  }
  const piles = new Float32Array(columns[0].length).fill(top + height);
  columns.forEach((shares, work) => {
    pen.fillStyle = colours[work];
    shares.forEach((share, x) => {
      if (share > 0) pen.fillRect(GUTTER + x, piles[x] -= share * height, 1, share * height);
    });
  });
}

function drawAxis(pen) {
  const least = (view.end - view.begin) / plotWidth() * 90;
  const decade = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => size >= least);
  for (let cycle = Math.ceil(view.begin / step) * step; cycle <= view.end; cycle += step) {
    const x = Math.round(toX(cycle));
    pen.fillStyle = colour("line");
    pen.fillRect(x, 4, 1, laneTop(lanes.length - 1) + HEIGHT - 4);
    pen.fillStyle = colour("faint");
    if (x + 4 + pen.measureText(commas(cycle)).width < GUTTER + plotWidth()) pen.fillText(commas(cycle), x + 4, 11);
  }
  pen.fillText("cycle", 0, 11);
  pen.fillStyle = colour("ink");
  lanes.forEach(({name}, lane) => pen.fillText(name, 0, laneTop(lane) + HEIGHT / 2));
}

// From the giver's end to the taker's start, through the space between their lanes.
function drawArrow(pen, {giver, taker}) {
  const down = giver.pattern.lane < taker.pattern.lane ? 1 : -1;
  const [x0, x1] = [toX(giver.end) - 1, toX(taker.begin) + 1].map((x) => clamp(x, -1e4, 1e4));
  const y0 = laneTop(giver.pattern.lane) + (down > 0 ? HEIGHT : 0);
  const y1 = laneTop(taker.pattern.lane) + (down > 0 ? 0 : HEIGHT);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(x0, y0 + 12 * down, x1, y1 - 18 * down, x1, y1 - 5 * down);
  pen.stroke();
  pen.fill(new Path2D(`M${x1} ${y1}l-3 ${-6 * down}h6z`));
}

function drawTokens(pen) {
  const inView = (cycle) => cycle >= view.begin && cycle <= view.end;
  const visible = tokens.filter(({giver, taker}) => inView(giver.end) || inView(taker.begin));
  const isMarked = ({giver, taker}) => [giver, taker].some((one) => one === selected || one === hovered);
  pen.strokeStyle = pen.fillStyle = colour("faint");
  pen.globalAlpha = 0.65;
  if (visible.length <= MOST_ARROWS) visible.forEach((token) => drawArrow(pen, token));
  pen.strokeStyle = pen.fillStyle = colour("ink");
  pen.globalAlpha = 1;
  pen.lineWidth = 1.8;
  visible.filter(isMarked).forEach((token) => drawArrow(pen, token));
  for (const one of [selected, hovered].filter(Boolean)) {
    const [left, right] = [one.begin, one.end].map((cycle) => clamp(toX(cycle), 0, 1e4));
    pen.strokeRect(left, laneTop(one.pattern.lane), right - left, HEIGHT);
  }
}

function drawSpans() {
  const pen = prepare($("spans"));
  pen.fillStyle = colour("ink");
  pen.fillText("layer", 0, 12);
  for (const {layer, begin, end} of spans) {
    const [left, right] = [begin, end].map((cycle) => toX(clamp(cycle, view.begin, view.end)));
    pen.fillStyle = colour("line");
    pen.fillRect(left, 0, Math.max(right - left - 1, 0), 24);
    // The end of a name tells most.
    const fits = (text) => pen.measureText(text).width <= right - left - 8;
    let label = layerNames[layer].slice(-200);
    while (label.length > 5 && !fits(label)) label = "…" + label.slice(2);
    pen.fillStyle = colour("ink");
    if (fits(label)) pen.fillText(label, left + 4, 12);
  }
}

let miniature = null;  // The overview's lanes, which only a new size or colour scheme changes.

function drawOverview() {
  const canvas = $("overview");
  const pen = prepare(canvas);
  if (canvas.width === 0) return;  // In a hidden tab of a notebook.
  if (miniature) {
    pen.putImageData(miniature, 0, 0);
  } else {
    data.modules.forEach((_, lane) => drawLane(pen, lanes[lane].items, whole, 3 + 8 * lane, 7));
    miniature = pen.getImageData(0, 0, canvas.width, canvas.height);
  }
  const [left, right] = [toX(view.begin, whole), toX(view.end, whole)];
  pen.fillStyle = colour("faint");
  pen.fillText("whole run", 0, 15);
  pen.fillStyle = colour("card");
  pen.globalAlpha = 0.6;
  pen.fillRect(GUTTER, 0, left - GUTTER, 30);
  pen.fillRect(right, 0, plotWidth(), 30);
  pen.globalAlpha = 1;
  pen.strokeStyle = colour("ink");
  pen.strokeRect(left + 0.5, 0.5, Math.max(right - left - 1, 1), 28);
}

function describe(one) {
  if (!one) return $("detail").replaceChildren("Scroll to zoom, drag to move, click an instruction. Arrows are tokens; zoom in if there are too many to draw.");
  const nameOf = (other) => other.index + (other.launch === one.launch ? "" : ` of launch ${other.launch}`);
  const list = (verb, others) => others.length ? `${verb} ${others.map(nameOf).join(" and ")}` : "";
  const facts = [
    one.layerName,
    `instruction ${one.index}` + (instructions.at(-1).launch ? ` of launch ${one.launch}` : ""),
    `${commas(one.end - one.begin)} cycles from ${commas(one.begin)}`,
    one.pattern.bytes ? `${commas(one.pattern.bytes)} bytes` : "",
    one.pattern.uops ? `${commas(one.pattern.uops)} micro-ops` : "",
    list("token from", tokens.filter(({taker}) => taker === one).map(({giver}) => giver)),
    list("token to", tokens.filter(({giver}) => giver === one).map(({taker}) => taker)),
  ];
  const code = document.createElement("code");
  code.textContent = textOf(one);
  $("detail").replaceChildren(code, facts.filter(Boolean).join(" · "));
}

function draw() {
  const pen = prepare($("timeline"));
  drawAxis(pen);
  pen.rect(GUTTER, 0, plotWidth(), laneTop(lanes.length));
  pen.clip();
  lanes.forEach(({items}, lane) => drawLane(pen, items, view, laneTop(lane), HEIGHT));
  drawTokens(pen);
  drawSpans();
  drawOverview();
  describe(hovered ?? selected);
  $("range").textContent = `cycles ${commas(view.begin)} to ${commas(view.end)}`;
}

// Input

let frame = 0;
function redraw() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

// Shows `cycles`, with `anchor` at `fraction` of the width.
function look(anchor, fraction, cycles) {
  const span = Math.min(Math.max(cycles, FEWEST_CYCLES), whole.end - whole.begin);
  const begin = clamp(anchor - fraction * span, whole.begin, whole.end - span);
  view = {begin, end: begin + span};
  redraw();
}
const span = () => view.end - view.begin;
const fractionAt = (x) => clamp((x - GUTTER) / plotWidth(), 0, 1);
const zoom = (factor, fraction = 0.5) => look(view.begin + fraction * span(), fraction, span() / factor);
const pan = (fraction) => look(view.begin + fraction * span(), 0, span());

function instructionAt({offsetX: x, offsetY: y}) {
  const lane = Math.floor((y - AXIS) / PITCH);
  if (!lanes[lane] || y > laneTop(lane) + HEIGHT || x < GUTTER) return null;
  const {items} = lanes[lane];
  const near = (slack) => [items[firstAfter(items, toCycle(x - slack))]].find((item) => item?.begin <= toCycle(x + slack));
  const item = near(0) ?? near(2);
  return item?.of ?? item ?? null;
}

let drag = null;
$("timeline").onpointerdown = (event) => {
  drag = {x: event.offsetX, cycle: toCycle(event.offsetX), hasMoved: false};
  event.target.setPointerCapture(event.pointerId);
};
$("timeline").onpointermove = (event) => {
  if (drag && (drag.hasMoved ||= Math.abs(event.offsetX - drag.x) > 3)) {
    look(drag.cycle, (event.offsetX - GUTTER) / plotWidth(), span());
  } else if (hovered !== (hovered = instructionAt(event))) {
    redraw();
  }
};
$("timeline").onpointerup = (event) => {
  if (drag && !drag.hasMoved) selected = instructionAt(event);
  drag = null;
  redraw();
};
$("timeline").onpointerleave = () => {
  drag = hovered = null;
  redraw();
};
$("timeline").addEventListener("wheel", (event) => {
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (!isSideways && event.deltaY > 0 && span() >= whole.end - whole.begin) return;  // The page scrolls.
  event.preventDefault();
  if (isSideways) pan(event.deltaX / plotWidth());
  else zoom(1.004 ** -event.deltaY, fractionAt(event.offsetX));
}, {passive: false});
$("overview").onpointerdown = $("overview").onpointermove = (event) => {
  if (event.buttons) look(toCycle(event.offsetX, whole), 0.5, span());
};

const keys = {"+": () => zoom(2), "=": () => zoom(2), "-": () => zoom(0.5), "0": () => zoom(0),
              ArrowLeft: () => pan(-0.2), ArrowRight: () => pan(0.2)};
$("timeline").onkeydown = (event) => {
  if (!event.ctrlKey && !event.metaKey) keys[event.key]?.();
};
$("zoom-in").onclick = keys["+"];
$("zoom-out").onclick = keys["-"];
$("fit").onclick = keys["0"];
for (const button of document.querySelectorAll("[data-show]")) {
  button.onclick = () => {
    selected = instructions[button.dataset.show];
    look((selected.begin + selected.end) / 2, 0.5, 8 * (selected.end - selected.begin));
    $("timeline").scrollIntoView({block: "nearest"});
  };
}

function showLayer(layer) {
  const own = spans.filter((one) => one.layer === layer);
  if (own.length === 0) return;
  const [begin, end] = [own[0].begin, own.at(-1).end];
  look((begin + end) / 2, 0.5, 1.1 * (end - begin));
  $("timeline").scrollIntoView({block: "nearest"});
}
const layerAt = ({offsetX: x}) => x < GUTTER ? undefined : spans[firstAfter(spans, toCycle(x))]?.layer;
layerButtons.forEach((button, layer) => button.onclick = () => showLayer(layer));
$("spans").onclick = (event) => showLayer(layerAt(event));
$("spans").onpointermove = (event) => $("spans").title = layerNames[layerAt(event)] ?? "";

function refresh() {
  // In a notebook, the frame around this page grows to hold it.
  if (window.frameElement) frameElement.style.height = Math.ceil(document.body.getBoundingClientRect().height) + "px";
  miniature = null;
  draw();
}
matchMedia("(prefers-color-scheme: dark)").onchange = window.onresize = refresh;
new ResizeObserver(refresh).observe(document.body);
