// Sums, groups and orders. Lists can be too long to spread into `Math.max`.

export function sum(items, value = (item) => item) {
  return items.reduce((total, item) => total + (value(item) ?? 0), 0);
}

export function greatest(items, value = (item) => item) {
  return items.reduce((most, item) => Math.max(most, value(item) ?? 0), 0);
}

export function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(item);
  }
  return groups;
}

// Stable. Items with no value come last, whichever the direction.
export function sorted(items, value, descending = false) {
  const sign = descending ? -1 : 1;
  const pairs = items.map((item) => [value(item) ?? null, item]);
  pairs.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return a < b ? -sign : a > b ? sign : 0;
  });
  return pairs.map(([, item]) => item);
}

// A test of whether a text holds every word of the query, in any case.
export function matcher(query) {
  const words = (query ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}
