// Small charts that stretch to their card. Their labels are ordinary text, which does not stretch.

import { element, shape, styled } from "./dom.js";

/** The least round number that is not below any of the values. */
export function roundTop(values, least) {
  const highest = Math.max(...values, least);
  const power = 10 ** Math.floor(Math.log10(highest));
  return power * [1, 2, 4, 6, 8, 10].find((step) => step * power >= highest);
}

/** `lines` are `{name, values}`, the first on top. They end at the right, in so many `places`. */
export function lineChart({
  lines,
  top,
  label,
  ends,
  description,
  places = lines[0].values.length,
}) {
  const drawn = lines.map(({ name, values }) => {
    const x = (position) => (100 * (position + places - values.length)) / (places - 1);
    const points = values.map((value, position) => `${x(position)},${100 - (100 * value) / top}`);
    return shape("polyline", { class: `line ${name}`, points: points.join(" ") });
  });
  const grid = shape("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" });
  const plot = shape(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    grid,
    ...drawn.reverse(),
  );
  const levels = element(
    "div.levels",
    ...[top, top / 2, 0].map((level) => element("span", label(level))),
  );
  return described(element("div.chart", levels, plot, axis(ends)), description);
}

export function barChart({ values, label, ticks, description }) {
  const top = Math.max(...values) || 1;
  const bars = values.map((value, position) =>
    styled(Object.assign(element("span"), { title: label(value, position) }), {
      "--share": value / top,
    }),
  );
  return described(element("div", element("div.bars", ...bars), axis(ticks)), description);
}

export function meter(share) {
  return styled(element("span.meter"), { "--share": share });
}

function axis(labels) {
  return element("div.axis", ...labels.map((text) => element("span", text)));
}

function described(chart, description) {
  return Object.assign(chart, { role: "img", ariaLabel: description });
}
