// Fetches and starts the module.

// run tells progress the share that has come. It ends only if the module cannot start, or stops.
export async function run(progress) {
  if (!globalThis.WebAssembly) throw new Error("This browser has WebAssembly turned off, and the game needs it.");
  const response = await fetch("ghostfire.wasm").catch(cutOff);
  if (response.status === 501) throw new Error(await response.text()); // the host says how to build it
  if (!response.ok) cutOff();
  const counted = count(response.clone(), progress).catch(cutOff);
  const [module] = await Promise.all([WebAssembly.compileStreaming(response), import("./wasm_exec.js").catch(cutOff), counted]);
  const go = new Go();
  await go.run(await WebAssembly.instantiate(module, go.importObject));
  throw new Error("The game has crashed.");
}

function cutOff() {
  throw new Error("The game could not be downloaded. The host may have stopped.");
}

async function count(response, progress) {
  const total = Number(response.headers.get("Unpacked-Length"));
  const reader = response.body.getReader();
  let bytes = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    bytes += part.value.length;
    if (total) progress(bytes / total);
  }
}
