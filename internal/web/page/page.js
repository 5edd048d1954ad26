// Shows the join form, starts the game, and returns to the form when the game ends.
// The WebAssembly module calls the global object ghostfire; ../wasm/main_js.go describes the calls.

import {listen, setTyping} from "./input.js";
import {run} from "./load.js";
import {Screen} from "./screen.js";

const tokenBytes = 16;
const url = new URL(".", location).href;
const byId = id => document.getElementById(id);
const hasTouch = () => matchMedia("(pointer: coarse)").matches; // the query with which page.css shows the touch buttons

// Saved in sessionStorage, so that a reload gets the seat back:
// {code, token, name, room, watch, seated, generation, score}.
const session = loadSession();
let playing = null; // {controls, listening} during a game
let resolveLoaded;
const loaded = new Promise(resolve => resolveLoaded = resolve); // resolves to the module's function that joins a game

// readStorage and writeStorage ignore errors, because a browser may forbid storage and the game works without it.
function readStorage(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function writeStorage(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {}
}

// loadSession returns this tab's saved session, or a new session if the URL has a different invite code.
// It removes the code from the address bar, where screen sharing would expose it.
function loadSession() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", url);
  const saved = readStorage("sessionStorage", url);
  if (saved && (!code || code === saved.code)) return saved;
  const random = crypto.getRandomValues(new Uint8Array(tokenBytes));
  return {code, token: btoa(String.fromCharCode(...random)), name: readStorage("localStorage", "name") ?? "", room: ""};
}

// updateSession changes some fields of the session and saves it.
function updateSession(changes) {
  Object.assign(session, changes);
  writeStorage("sessionStorage", url, session);
}

// showJoinPage leaves the game and shows a message. The offer selects the buttons: "nothing", "join", "watch" or "reload".
function showJoinPage(message, offer) {
  playing?.listening.abort();
  playing = null;
  byId("game").hidden = true;
  byId("join-page").hidden = false;
  byId("message").textContent = message;
  byId("reload").hidden = offer !== "reload";
  byId("join").hidden = offer !== "join" && offer !== "watch";
  byId("play").classList.toggle("primary", offer === "join");
  byId("watch").classList.toggle("primary", offer === "watch");
  if (offer === "watch") byId("watch").focus();
  else if (!hasTouch()) byId("name").focus(); // a phone's keyboard would cover the buttons
}

// join waits for the module to load, and then connects to the host.
async function join() {
  showJoinPage("Loading the game…", "nothing");
  const connect = await loaded;
  showJoinPage("Connecting…", "nothing");
  // The host gives the seat to the highest generation. Copies of a tab share a token, so all tabs share the count.
  updateSession({generation: Math.max(session.generation ?? 0, readStorage("localStorage", "generation") ?? 0) + 1});
  writeStorage("localStorage", "generation", session.generation);
  connect({...session, url, touch: hasTouch(), name: session.name || byId("name").placeholder});
}

globalThis.ghostfire = {
  screen: new Screen(byId("screen"), () => playing?.controls.resize()),
  ready(connect) {
    byId("progress").hidden = true;
    resolveLoaded(connect);
  },
  entered(controls) {
    updateSession({seated: true});
    byId("join-page").hidden = true;
    byId("game").hidden = false;
    byId("game").classList.toggle("watching", session.watch);
    this.screen.fit();
    playing = {controls, listening: new AbortController()};
    listen(controls, playing.listening.signal);
  },
  typing(typing) {
    queueMicrotask(() => setTyping(typing)); // deferred, because a change of focus may call back into the module
  },
  ended(message, offer, score) {
    showJoinPage(message + (score || session.score || ""), offer);
    updateSession({seated: false, score: ""});
  },
};

byId("join").addEventListener("submit", event => {
  event.preventDefault();
  updateSession({name: byId("name").value.trim(), room: byId("room").value.trim(), watch: event.submitter === byId("watch")});
  writeStorage("localStorage", "name", session.name);
  join();
});
// A phone may discard a hidden tab. If the seat is gone when the page loads again, the player still sees the score.
document.addEventListener("visibilitychange", () => playing && updateSession({score: playing.controls.score()}));
byId("reload").addEventListener("click", () => location.reload());
// The browser does not reload the page for a URL that differs only in its fragment.
addEventListener("hashchange", () => location.reload());

// start loads the module. Meanwhile it shows the form, or rejoins if the page was reloaded in mid-game.
function start() {
  updateSession({});
  byId("name").value = session.name;
  byId("room").value = session.room;
  byId("progress").hidden = false;
  if (session.seated) join();
  else showJoinPage("", "join");
  run(fraction => byId("progress").value = fraction).catch(error => {
    byId("progress").hidden = true;
    showJoinPage(error.message, "reload");
  });
}

if (session.code) start();
else showJoinPage("This link has no code. Ask the host for the whole link: it ends in # and 43 letters and digits.", "nothing");
