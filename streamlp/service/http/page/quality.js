// How well the model predicts, beside the simple rivals, in words that need no background.

import { lineChart, roundTop } from "./charts.js";
import { $, element, fill, row } from "./dom.js";
import { counted, figure, moment, percent } from "./words.js";

export const ENOUGH_RANKED = 100;
const RULES = {
  recent_contact: "Whoever they were last in touch with",
  edgebank: "Anyone they have written to before",
  popularity: "Whoever gets the most messages now",
  adamic_adar: "Whoever shares the most contacts",
};
const MEASURES = {
  hits_at_1: "was streamlp’s first guess",
  hits_at_10: "was among streamlp’s top ten guesses",
};

let shown;

export function showQuality(graph) {
  shown = graph;
  const measure = $("measure").querySelector(":checked").value;
  const isEnough = graph.ranked >= ENOUGH_RANKED;
  const rankers = isEnough ? graph.quality : [];
  fill($("verdict"), ...(isEnough ? verdict(graph, measure) : tooEarly(graph)));
  fill($("trend"), trendChart(graph.trend, measure));
  fill(
    $("rankers"),
    ...rankers.map((one) => row(rule(one), percent(one.hits_at_1), percent(one.hits_at_10))),
  );
  fill(
    $("reciprocal-ranks"),
    ...rankers.map((one) => row(one.ranker, figure(one.mrr), figure(one.new_link_mrr))),
  );
  fill(
    $("ranked"),
    "Before a message is learned, streamlp and four simple rules each guess where it goes. " +
      `The figures cover the latest ${counted(graph.ranked, "message")} of a random sample.`,
  );
  $("quality").classList.toggle("early", !isEnough);
}

export function bestRival(graph, measure) {
  return graph.quality.find(({ name }) => name === graph.leads[measure].rival);
}

function tooEarly({ ranked }) {
  return [
    element("strong", "Too early to say."),
    ` It has checked ${counted(ranked, "message")}, and a verdict needs ${ENOUGH_RANKED}.`,
    " A fast stream leaves time to check only a few.",
  ];
}

function verdict(graph, measure) {
  const { low, high } = graph.leads[measure],
    [model] = graph.quality,
    rival = bestRival(graph, measure);
  const standing =
    low > 0
      ? "Better than every simple rule."
      : high < 0
        ? "Worse than a simple rule."
        : "Level with the best simple rule, within chance.";
  return [
    element("strong", standing),
    ` The real destination ${MEASURES[measure]} for ` +
      `${percent(model[measure])} of recent messages. The best rule got ${percent(rival[measure])}.`,
  ];
}

function rule({ name, ranker }) {
  return element(`span.key.${name}`, RULES[name] ?? element("strong", ranker));
}

function trendChart(trend, measure) {
  if (trend.time.length < 2)
    return element("p.note.chart.empty", "The course over time will be drawn here.");
  const lines = Object.entries(trend[measure]).map(([name, values]) => ({ name, values }));
  const [first, last] = [lines[0].values[0], lines[0].values.at(-1)].map(percent);
  return lineChart({
    lines,
    top: roundTop(
      lines.flatMap(({ values }) => values),
      0.2,
    ),
    label: percent,
    ends: [trend.time[0], trend.time.at(-1)].map(moment),
    description: `Right guesses over time. streamlp went from ${first} to ${last}.`,
  });
}

$("measure").onchange = () => showQuality(shown);
