// How well the model predicts, beside the simple rivals, in words that need no background.

import { lineChart } from "./charts.js";
import { $, element, fill, row, tile } from "./dom.js";
import { counted, figure, moment, percent } from "./words.js";

const ENOUGH_RANKED = 100;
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
  $("quality").classList.toggle("early", !isEnough);
  fill($("verdict"), ...(isEnough ? verdict(graph, measure) : tooEarly(graph)));
  fill($("trend"), trendChart(graph.trend, measure));
  fill($("rankers"), ...graph.quality.map(hitsRow));
  fill($("reciprocal-ranks"), ...graph.quality.map(reciprocalRankRow));
  fill($("sample"), counted(graph.ranked, "message"));
}

export function qualityTile(graph) {
  const name = "First guess right";
  if (graph.ranked < ENOUGH_RANKED) return tile(name, "–", "too early to say");
  const [own, rival] = contest(graph, "hits_at_1");
  return tile(name, own, `simple rule: ${rival}`);
}

/** The model's share of right guesses, and the best rival's. */
function contest({ quality, leads }, measure) {
  const rival = quality.find(({ name }) => name === leads[measure].rival);
  return [quality[0][measure], rival[measure]].map(percent);
}

function tooEarly({ ranked }) {
  return [
    element("strong", "Too early to say."),
    ` It has checked ${counted(ranked, "message")}, and a verdict needs ${ENOUGH_RANKED}.`,
    " A fast stream leaves time to check only a few.",
  ];
}

function verdict(graph, measure) {
  const [own, rival] = contest(graph, measure);
  return [
    element("strong", standing(graph.leads[measure])),
    ` The real destination ${MEASURES[measure]} for ${own} of recent messages.`,
    ` The best rule got ${rival}.`,
  ];
}

function standing({ low, high }) {
  if (low > 0) return "Better than every simple rule.";
  return high < 0 ? "Worse than a simple rule." : "Too close to the best simple rule to call.";
}

function hitsRow({ name, ranker, hits_at_1, hits_at_10 }) {
  const rule = element(`span.key.${name}`, RULES[name] ?? element("strong", ranker));
  return row(rule, percent(hits_at_1), percent(hits_at_10));
}

function reciprocalRankRow({ ranker, mrr, new_link_mrr }) {
  return row(ranker, figure(mrr), figure(new_link_mrr));
}

function trendChart(trend, measure) {
  const places = trend.time.length;
  if (places < 2) return element("p.empty", "Its course over time will be drawn here.");
  const lines = Object.entries(trend[measure]).map(([name, values]) => ({ name, values }));
  const [first, last] = [lines[0].values[0], lines[0].values.at(-1)].map(percent);
  const ends = [trend.time[0], trend.time.at(-1)].map(moment);
  const description = `Right guesses over time. streamlp went from ${first} to ${last}.`;
  return lineChart(lines, { places, ends, leastTop: 0.2, label: percent }, description);
}

$("measure").onchange = () => showQuality(shown);
