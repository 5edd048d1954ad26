// Downloads and starts the WebAssembly module.

// run downloads the module and runs it, calling onProgress with the fraction downloaded so far.
// Its promise never resolves. It rejects if the module cannot start, or stops.
export async function run(onProgress) {
  if (!globalThis.WebAssembly) throw new Error("This browser has WebAssembly turned off, and the game needs it.");
  const response = await fetch("ghostfire.wasm").catch(downloadFailed);
  if (response.status === 501) throw new Error(await response.text()); // the build has no module, and the response says how to build it
  if (!response.ok) downloadFailed();
  const counted = reportProgress(response.clone(), onProgress).catch(downloadFailed);
  const [module] = await Promise.all([WebAssembly.compileStreaming(response), import("./wasm_exec.js").catch(downloadFailed), counted]);
  const go = new Go();
  await go.run(await WebAssembly.instantiate(module, go.importObject));
  throw new Error("The game has crashed.");
}

function downloadFailed() {
  throw new Error("The game could not be downloaded. The host may have stopped.");
}

// reportProgress reads a response to its end, and calls onProgress with the fraction read.
async function reportProgress(response, onProgress) {
  const total = Number(response.headers.get("Unpacked-Length"));
  const reader = response.body.getReader();
  let bytes = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    bytes += part.value.length;
    if (total) onProgress(bytes / total);
  }
}
