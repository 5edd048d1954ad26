// Runs before the page's own scripts, and records what the tests check.

const probe = globalThis.probe = {rows: [], frames: 0, firstFrameAt: 0, errors: []};

addEventListener("error", event => probe.errors.push(event.message));
addEventListener("unhandledrejection", event => probe.errors.push(String(event.reason)));
addEventListener("securitypolicyviolation", event => probe.errors.push(`${event.violatedDirective} ${event.blockedURI}`));

const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (...args) => probe.instance = await instantiate(...args);

let page;
Object.defineProperty(globalThis, "ghostfire", {
  get: () => page,
  set(value) {
    page = value;
    const paint = page.screen.paint.bind(page.screen);
    page.screen.paint = (bytes, length, whole) => {
      paint(bytes, length, whole);
      copy(new DataView(bytes.buffer, 0, length), whole);
      probe.frames++;
      probe.firstFrameAt ||= performance.now();
    };
  },
});

// copy applies a list of changed cells to probe.rows.
function copy(cells, whole) {
  if (whole) probe.rows = Array.from({length: page.screen.rows}, () => Array(page.screen.columns).fill(" "));
  for (let at = 0; at < cells.byteLength; at += 10) {
    probe.rows[cells.getUint16(at + 2, true)][cells.getUint16(at, true)] = String.fromCodePoint(cells.getUint32(at + 4, true) || 32);
  }
}

// text returns the visible text: the game's cells if the canvas is shown, and the text of the page.
probe.text = () => {
  const cells = document.querySelector("canvas").checkVisibility() ? probe.rows.map(row => row.join("")) : [];
  return [...cells, document.body.innerText].join("\n");
};

probe.hasPixels = () => {
  const canvas = document.querySelector("canvas");
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return pixels.some((value, i) => i % 4 < 3 && value > 0);
};

// centerOf returns the center of the visible button with a label.
probe.centerOf = label => {
  const button = [...document.querySelectorAll("button")].find(button => button.innerText === label && button.checkVisibility());
  const box = button.getBoundingClientRect();
  return {x: box.x + box.width / 2, y: box.y + box.height / 2};
};
