// Runs before the page's own scripts, and notes what the tests ask about.

const probe = globalThis.probe = {rows: [], frames: 0, firstFrameAt: 0, faults: []};

addEventListener("error", event => probe.faults.push(event.message));
addEventListener("unhandledrejection", event => probe.faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", event => probe.faults.push(`${event.violatedDirective} ${event.blockedURI}`));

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

function copy(cells, whole) {
  if (whole) probe.rows = Array.from({length: page.screen.rows}, () => Array(page.screen.columns).fill(" "));
  for (let at = 0; at < cells.byteLength; at += 10) {
    probe.rows[cells.getUint16(at + 2, true)][cells.getUint16(at, true)] = String.fromCodePoint(cells.getUint32(at + 4, true) || 32);
  }
}

// text is what a visitor can read: the game's cells while they show, and the page's own words.
probe.text = () => {
  const cells = document.querySelector("canvas").checkVisibility() ? probe.rows.map(row => row.join("")) : [];
  return [...cells, document.body.innerText].join("\n");
};

probe.hasPixels = () => {
  const canvas = document.querySelector("canvas");
  const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
  return pixels.some((value, i) => i % 4 < 3 && value > 0);
};

// middleOf finds a button by its label.
probe.middleOf = label => {
  const button = [...document.querySelectorAll("button")].find(button => button.innerText === label && button.checkVisibility());
  const box = button.getBoundingClientRect();
  return {x: box.x + box.width / 2, y: box.y + box.height / 2};
};
