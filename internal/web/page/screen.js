// Draws the module's cells on a canvas. Lengths are in device pixels.

const cellBytes = 10; // term.CellBytes has the layout
const cellAspect = 2; // a cell's height divided by its width, as in a terminal
const minGrid = {columns: 80, rows: 24}; // the smallest grid that the game supports
const maxColumns = 160; // enough for the game's large shapes; a larger window gets larger cells
const readableWidth = 8; // the preferred minimum width of a cell, in CSS pixels
const columnsPerRow = {min: 2.7, max: 4.2}; // the arena fills the grid, and would look stretched beyond these
const glyphAdvance = 0.6; // the width of a monospace glyph, in ems

// Fonts leave gaps between block characters, so these are drawn as rectangles:
// [left, top, width, height, opacity], in fractions of a cell.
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
  styles = []; // set by the module

  #canvas;
  #context;
  #width; // of a cell
  #height;
  #baseline; // from a cell's top
  #fonts;

  // resized is called when the module must redraw every cell.
  constructor(canvas, resized) {
    this.#canvas = canvas;
    this.#context = canvas.getContext("2d", {alpha: false});
    const refit = () => {
      this.fit();
      resized();
    };
    new ResizeObserver(refit).observe(canvas.parentElement);
    canvas.addEventListener("contextrestored", refit);
    watchPixelRatio(refit);
  }

  // fit chooses the cell size and the numbers of columns and rows to fill the canvas's container.
  fit() {
    const container = this.#canvas.parentElement;
    const width = container.clientWidth * devicePixelRatio;
    const height = container.clientHeight * devicePixelRatio;
    const largest = Math.min(width / minGrid.columns, height / minGrid.rows / cellAspect);
    const wanted = Math.max(readableWidth * devicePixelRatio, width / maxColumns);
    this.#width = Math.max(1, Math.floor(Math.min(largest, wanted)));
    this.#height = this.#width * cellAspect;
    const columns = Math.floor(width / this.#width);
    this.rows = Math.floor(Math.min(height / this.#height, columns / columnsPerRow.min));
    this.columns = Math.min(columns, Math.floor(this.rows * columnsPerRow.max));
  }

  // paint draws the first length bytes of encoded cells. With cleared, it first empties the canvas.
  paint(bytes, length, cleared) {
    if (cleared) this.#clear();
    const cells = new DataView(bytes.buffer);
    let lastStyle;
    for (let offset = 0; offset < length; offset += cellBytes) {
      const x = cells.getUint16(offset, true) * this.#width;
      const y = cells.getUint16(offset + 2, true) * this.#height;
      const glyph = cells.getUint32(offset + 4, true);
      const style = this.styles[cells.getUint8(offset + 8)];
      const width = cells.getUint8(offset + 9) * this.#width;
      this.#context.fillStyle = style.background;
      this.#context.fillRect(x, y, width, this.#height);
      if (!glyph) continue;
      if (style !== lastStyle) this.#context.font = style.bold ? this.#fonts.bold : this.#fonts.plain;
      lastStyle = style;
      this.#context.fillStyle = style.glyph;
      this.#draw(String.fromCodePoint(glyph), x, y, width);
    }
  }

  // clear resizes the canvas to the grid, which empties it, and sets up the fonts.
  #clear() {
    const canvas = this.#canvas;
    canvas.width = this.columns * this.#width;
    canvas.height = this.rows * this.#height;
    canvas.style.width = `${canvas.width / devicePixelRatio}px`;
    canvas.style.height = `${canvas.height / devicePixelRatio}px`;
    const plain = `${this.#width / glyphAdvance}px ${getComputedStyle(canvas).fontFamily}`;
    this.#fonts = {plain, bold: `bold ${plain}`};
    this.#context.textAlign = "center";
    this.#context.font = plain;
    const metrics = this.#context.measureText("│");
    this.#baseline = Math.round((this.#height + metrics.fontBoundingBoxAscent - metrics.fontBoundingBoxDescent) / 2);
  }

  // draw draws one glyph in the current fill colour. Width is that of the cells it covers.
  #draw(glyph, x, y, width) {
    const context = this.#context;
    const height = this.#height;
    const block = blocks.get(glyph);
    context.save();
    if (block) {
      const [left, top, blockWidth, blockHeight, opacity] = block;
      context.globalAlpha = opacity;
      context.fillRect(x + left * width, y + top * height, blockWidth * width, blockHeight * height);
    } else {
      context.beginPath();
      context.rect(x, y, width, height);
      context.clip(); // only changed cells are redrawn, so a glyph must not spill onto its neighbours
      context.fillText(textForms.get(glyph) ?? glyph, x + width / 2, y + this.#baseline, width);
    }
    context.restore();
  }
}

// watchPixelRatio calls changed whenever devicePixelRatio changes, as when the window moves to another monitor.
function watchPixelRatio(changed) {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", () => {
    changed();
    watchPixelRatio(changed);
  }, {once: true});
}
