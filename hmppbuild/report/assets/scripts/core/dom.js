// Makes elements. Strings only ever become text nodes or attribute values, so none can be markup.

// Children may nest in arrays. Empty ones are left out, so that `condition && child` reads well.
export function fill(parent, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) parent.append(child);
  }
  return parent;
}

function furnished(element, classes, rest) {
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (!element.classList.length) element.removeAttribute("class");
  return fill(element, rest);
}

// h("a.place", {href, click: handler}, child, ...), where the attributes are optional.
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnished(document.createElement(tag || "div"), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return furnished(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, rest);
}
