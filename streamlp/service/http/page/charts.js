// Small charts that stretch to their card. Their labels are ordinary text, which does not stretch.

import { element, shape, styled } from "./dom.js";

const LINE_FRAME = { viewBox: "0 0 100 100", preserveAspectRatio: "none" };

/** `lines` are `{name, values}`, the first on top. They end at the last of so many `places`. */
export function lineChart(lines, { places, ends, leastTop, label }, description) {
  const top = roundUp(Math.max(leastTop, ...lines.flatMap(({ values }) => values)));
  const drawn = lines.toReversed().map(({ name, values }) => {
    const x = (position) => (100 * (position + places - values.length)) / (places - 1);
    const points = values.map((value, position) => `${x(position)},${100 - (100 * value) / top}`);
    return shape("polyline", { class: `line ${name}`, points: points.join(" ") });
  });
  const grid = shape("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" });
  const plot = shape("svg", LINE_FRAME, grid, ...drawn);
  const levels = labels("div.levels", [top, top / 2, 0].map(label));
  return described(element("div.chart", levels, plot, labels("div.axis", ends)), description);
}

/** `ticks` stand under the bars if there is one for each, and else spread from edge to edge. */
export function barChart(values, ticks, description) {
  const top = Math.max(...values) || 1;
  const bars = values.map((value) => styled(element("span"), { "--share": value / top }));
  const axis = labels(ticks.length === values.length ? "div.axis.centred" : "div.axis", ticks);
  return described(element("div", element("div.bars", ...bars), axis), description);
}

export function meter(share) {
  return styled(element("span.meter"), { "--share": share });
}

function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= value);
}

function labels(selector, texts) {
  return element(selector, ...texts.map((text) => element("span", text)));
}

function described(chart, description) {
  return Object.assign(chart, { role: "img", ariaLabel: description });
}
