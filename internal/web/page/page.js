// Leads a visitor from the link into the game, and back out. Command wasm describes the object ghostfire.

import {listen, setTyping} from "./input.js";
import {run} from "./load.js";
import {Screen} from "./screen.js";

const tokenBytes = 16;
const url = new URL(".", location).href;
const byId = id => document.getElementById(id);
const hasTouch = () => matchMedia("(pointer: coarse)").matches; // as in page.css, which then shows the buttons

// The tab keeps the visit, so that a reload finds the seat: {code, token, name, room, watch, seated, generation, score}.
const visit = takeVisit();
let playing = null; // {controls, listening}
let setJoin;
const loaded = new Promise(resolve => setJoin = resolve);

// A browser may forbid storage. The game then runs without.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function keep(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {}
}

// takeVisit takes the code out of the address bar, where a shared screen would show it.
function takeVisit() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", url);
  const kept = recall("sessionStorage", url);
  if (kept && (!code || code === kept.code)) return kept;
  const random = crypto.getRandomValues(new Uint8Array(tokenBytes));
  return {code, token: btoa(String.fromCharCode(...random)), name: recall("localStorage", "name") ?? "", room: ""};
}

function note(changes) {
  Object.assign(visit, changes);
  keep("sessionStorage", url, visit);
}

// showDoor takes one of package visit's offers.
function showDoor(message, offer) {
  playing?.listening.abort();
  playing = null;
  byId("game").hidden = true;
  byId("door").hidden = false;
  byId("message").textContent = message;
  byId("reload").hidden = offer !== "reload";
  byId("join").hidden = offer !== "join" && offer !== "watch";
  byId("play").classList.toggle("first", offer === "join");
  byId("watch").classList.toggle("first", offer === "watch");
  if (offer === "watch") byId("watch").focus();
  else if (!hasTouch()) byId("name").focus(); // a phone's keyboard would cover the buttons
}

async function join() {
  showDoor("Loading the game…", "nothing");
  const begin = await loaded;
  showDoor("Connecting…", "nothing");
  // The host gives the seat to the highest generation. Copies of a tab share a token, so all tabs share the count.
  note({generation: Math.max(visit.generation ?? 0, recall("localStorage", "generation") ?? 0) + 1});
  keep("localStorage", "generation", visit.generation);
  begin({...visit, url, touch: hasTouch(), name: visit.name || byId("name").placeholder});
}

globalThis.ghostfire = {
  screen: new Screen(byId("screen"), () => playing?.controls.resize()),
  ready(begin) {
    byId("progress").hidden = true;
    setJoin(begin);
  },
  entered(controls) {
    note({seated: true});
    byId("door").hidden = true;
    byId("game").hidden = false;
    byId("game").classList.toggle("watching", visit.watch);
    this.screen.fit();
    playing = {controls, listening: new AbortController()};
    listen(controls, playing.listening.signal);
  },
  typing(typing) {
    queueMicrotask(() => setTyping(typing)); // a change of focus may call the module back
  },
  ended(message, offer, score) {
    showDoor(message + (score || visit.score || ""), offer);
    note({seated: false, score: ""});
  },
};

byId("join").addEventListener("submit", event => {
  event.preventDefault();
  note({name: byId("name").value.trim(), room: byId("room").value.trim(), watch: event.submitter === byId("watch")});
  keep("localStorage", "name", visit.name);
  join();
});
// A phone may discard a hidden tab. If the seat is gone when the page loads again, the player still sees the score.
document.addEventListener("visibilitychange", () => playing && note({score: playing.controls.score()}));
byId("reload").addEventListener("click", () => location.reload());
// A link that differs only in its code does not load the page again.
addEventListener("hashchange", () => location.reload());

function start() {
  note({});
  byId("name").value = visit.name;
  byId("room").value = visit.room;
  byId("progress").hidden = false;
  if (visit.seated) join();
  else showDoor("", "join");
  run(share => byId("progress").value = share).catch(error => {
    byId("progress").hidden = true;
    showDoor(error.message, "reload");
  });
}

if (visit.code) start();
else showDoor("This link has no code. Ask the host for the whole link: it ends in # and 43 letters and digits.", "nothing");
