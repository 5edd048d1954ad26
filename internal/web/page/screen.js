// Draws the module's cells on a canvas. Lengths are in the device's pixels.

const cellBytes = 10; // term.CellBytes has the layout
const cellShape = 2; // height to width, as in a terminal
const fewest = {columns: 80, rows: 24}; // what the game's pages are made for
const mostColumns = 160; // enough for the game's large shapes; a larger window gets larger cells
const readableWidth = 8; // of a cell, in CSS pixels
const columnsPerRow = {min: 2.7, max: 4.2}; // the arena fills the grid, and would look stretched beyond these
const advance = 0.6; // of a monospace glyph, in ems

// Fonts leave seams between blocks, so those are filled: [left, top, width, height, opacity], in shares of a cell.
const blocks = new Map([
  ["▀", [0, 0, 1, 0.5, 1]],
  ...[..."▁▂▃▄▅▆▇█"].map((glyph, i) => [glyph, [0, (7 - i) / 8, 1, (i + 1) / 8, 1]]),
  ...[..."░▒▓"].map((glyph, i) => [glyph, [0, 0, 1, 1, (i + 1) / 4]]),
]);

// A phone would draw these as emoji, unless a variation selector asks for text.
const textForms = new Map([..."↖↗↘↙"].map(glyph => [glyph, `${glyph}\ufe0e`]));

export class Screen {
  columns = 0;
  rows = 0;
  styles = []; // the module sets them

  #canvas;
  #pen;
  #width; // of a cell
  #height;
  #baseline; // from a cell's top
  #fonts;

  // resized is called when the screen needs a whole frame.
  constructor(canvas, resized) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d", {alpha: false});
    const refit = () => {
      this.fit();
      resized();
    };
    new ResizeObserver(refit).observe(canvas.parentElement);
    canvas.addEventListener("contextrestored", refit);
    watchDensity(refit);
  }

  // fit chooses the grid for the room that there is.
  fit() {
    const room = this.#canvas.parentElement;
    const width = room.clientWidth * devicePixelRatio;
    const height = room.clientHeight * devicePixelRatio;
    const largest = Math.min(width / fewest.columns, height / fewest.rows / cellShape);
    const wanted = Math.max(readableWidth * devicePixelRatio, width / mostColumns);
    this.#width = Math.max(1, Math.floor(Math.min(largest, wanted)));
    this.#height = this.#width * cellShape;
    const columns = Math.floor(width / this.#width);
    this.rows = Math.floor(Math.min(height / this.#height, columns / columnsPerRow.min));
    this.columns = Math.min(columns, Math.floor(this.rows * columnsPerRow.max));
  }

  paint(bytes, length, whole) {
    if (whole) this.#clear();
    const cells = new DataView(bytes.buffer);
    let lastStyle;
    for (let at = 0; at < length; at += cellBytes) {
      const x = cells.getUint16(at, true) * this.#width;
      const y = cells.getUint16(at + 2, true) * this.#height;
      const glyph = cells.getUint32(at + 4, true);
      const style = this.styles[cells.getUint8(at + 8)];
      const width = cells.getUint8(at + 9) * this.#width;
      this.#pen.fillStyle = style.background;
      this.#pen.fillRect(x, y, width, this.#height);
      if (!glyph) continue;
      if (style !== lastStyle) this.#pen.font = style.bold ? this.#fonts.bold : this.#fonts.plain;
      lastStyle = style;
      this.#pen.fillStyle = style.glyph;
      this.#draw(String.fromCodePoint(glyph), x, y, width);
    }
  }

  #clear() {
    const canvas = this.#canvas;
    canvas.width = this.columns * this.#width;
    canvas.height = this.rows * this.#height;
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    canvas.style.height = `${canvas.height / devicePixelRatio}px`;
    const plain = `${this.#width / advance}px ${getComputedStyle(canvas).fontFamily}`;
    this.#fonts = {plain, bold: `bold ${plain}`};
    this.#pen.textAlign = "center";
    this.#pen.font = plain;
    const metrics = this.#pen.measureText("│");
    this.#baseline = Math.round((this.#height + metrics.fontBoundingBoxAscent - metrics.fontBoundingBoxDescent) / 2);
  }

  #draw(glyph, x, y, width) {
    const pen = this.#pen;
    const height = this.#height;
    const block = blocks.get(glyph);
    pen.save();
    if (block) {
      const [left, top, across, down, opacity] = block;
      pen.globalAlpha = opacity;
      pen.fillRect(x + left * width, y + top * height, across * width, down * height);
    } else {
      pen.beginPath();
      pen.rect(x, y, width, height);
      pen.clip(); // nothing would wipe what a glyph leaves on its neighbours
      pen.fillText(textForms.get(glyph) ?? glyph, x + width / 2, y + this.#baseline, width);
    }
    pen.restore();
  }
}

// watchDensity follows a window to a monitor with other pixels.
function watchDensity(changed) {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
    changed();
    watchDensity(changed);
  }, {once: true});
}
