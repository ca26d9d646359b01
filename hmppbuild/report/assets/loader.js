// Starts the page. Browsers refuse to load modules from `file://`, so their texts come in `MODULES`,
// and an import map leads each name to a `data:` address that holds the text.

{
  const imports = {};
  for (const [name, text] of Object.entries(MODULES)) {
    const named = `${text}//# sourceURL=${name}`;
    imports[`#${name}`] = `data:text/javascript,${encodeURIComponent(named)}`;
  }
  const map = document.createElement("script");
  map.type = "importmap";
  map.textContent = JSON.stringify({ imports });
  const start = document.createElement("script");
  start.type = "module";
  start.textContent = 'import "#start.js";';
  document.head.append(map, start);
}
