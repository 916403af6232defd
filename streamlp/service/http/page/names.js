// Ids where room is short. Their links and headings always have them whole.

const ADDRESS = /[^\s@()]+@[\w.-]*\w/g;
const MAY_RUN_BACKWARDS = /[^\0-\u058f]/;

/** The part of a mail address before its domain, or any other id whole. */
export function shortId(id) {
  return id.match(ADDRESS)?.[0] === id ? id.split("@")[0] : id;
}

/** A function that shortens each of these ids, unless it would then read like another of them. */
export function shortener(ids) {
  return (id) =>
    ids.some((other) => other !== id && shortId(other) === shortId(id)) ? id : shortId(id);
}

/** A sentence about these ids, with short addresses, and with no id able to reorder its words. */
export function abridged(text, ids) {
  const shorten = shortener([...ids, ...(text.match(ADDRESS) ?? [])]);
  const isolate = (sentence, id) => sentence.replaceAll(id, () => `\u2068${id}\u2069`);
  return ids
    .map(shorten)
    .filter((id) => MAY_RUN_BACKWARDS.test(id))
    .reduce(isolate, text.replace(ADDRESS, shorten));
}
