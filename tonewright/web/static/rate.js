"use strict";
const $ = (selector) => document.querySelector(selector);
const copy = (template) => $(template).content.firstElementChild.cloneNode(true);
const QUESTIONS = {
  emotion: ["Which emotion is in the voice?", "Go by how it sounds, whatever the words say."],
  naturalness: ["How natural does the speech sound?", "Judge the voice against a person speaking, not what it says."],
  grade: ["Which line fits the last reply?", "Judge its words and its tone, as an answer to what came before."],
};
const ROLES = { user: "Speaker", assistant: "Reply", tool: "Tool" };
const NO_SERVER = "The server does not answer. Try again, or ask for `tonewright rate` to be started again and open the address that it prints.";
const NO_CLIP = "This clip cannot be played. Check that `tonewright rate` is still running and press play again, or skip it.";
const PATIENCE_MS = 6000;
const PAUSE_MS = 800; // longer than a double click, so that its second half does not answer the next item
const audio = $("audio");
const heard = new Set(); // the clips that this rater has played to the end
let session = null; // rater, items, answers, marks and revision. An item that the server holds back has only its key.
let at = 0;
let queue = []; // the turns still to play, the playing one first
let saving = false;
let pause = null; // the timer that runs while an item is too new to answer
let stall = null; // the timer that runs while a clip is awaited

const current = () => ($("#item").hidden ? null : session.items[at]);

function complain(message) {
  $("#error").textContent = message;
  $("#error").hidden = !message;
}

async function ask(path, options) {
  let response, body;
  try {
    response = await fetch(path, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    body = await response.json();
  } catch {
    throw new Error(NO_SERVER);
  }
  if (!response.ok) throw Object.assign(new Error(body.error), { outOfDate: response.status === 409 });
  return body;
}

function play(turns) {
  clearTimeout(stall);
  queue = turns.filter((turn) => turn.dataset.clip);
  for (const turn of $("#turns").children) turn.classList.toggle("playing", turn === queue[0]);
  if (!queue.length) return audio.pause();
  audio.src = `/clip/${queue[0].dataset.clip}`;
  awaitClip();
  // After a reload, a browser plays nothing until a key is pressed.
  audio.play().catch((error) => error.name === "NotAllowedError" && play([]));
}

function awaitClip() {
  clearTimeout(stall);
  stall = setTimeout(clipFailed, PATIENCE_MS);
}

function clipFailed() {
  if (!queue.length) return;
  play([]);
  if ($("#error").hidden) complain(NO_CLIP); // it must not cover "Not saved"
}

function isUnheard(item) {
  const { clip } = item.turns.at(-1);
  return Boolean(clip) && !heard.has(clip) && !(item.key in session.answers);
}

// Show whether the item can be answered yet, and return that.
function refresh() {
  const item = current();
  if (!item) return false;
  const ready = !saving && !pause && !isUnheard(item);
  for (const choice of $("#choices").children) choice.setAttribute("aria-disabled", !ready);
  $("#status").textContent = saving ? "Saving…" : isUnheard(item) ? "Listen to the end, then answer" : "";
  $("#bad").classList.toggle("marked", item.key in session.marks);
  $("#bad span").textContent = item.key in session.marks ? "marked as bad" : "mark as bad";
  return ready;
}

function turnView({ role, text, clip }) {
  const view = copy("#turn");
  const button = view.querySelector("button");
  view.dataset.clip = clip ?? "";
  view.querySelector(".role").textContent = ROLES[role];
  view.querySelector(".said").textContent = text;
  button.disabled = !clip;
  button.setAttribute("aria-label", `Play or stop: ${ROLES[role]}`);
  button.addEventListener("click", () => play(queue[0] === view ? [] : [view]));
  return view;
}

function choiceView(item, [value, wording], number) {
  const view = copy("#choice");
  view.querySelector("kbd").textContent = number;
  view.querySelector("span").textContent = wording;
  view.setAttribute("aria-pressed", session.answers[item.key] === value);
  view.addEventListener("click", async () => {
    if (refresh() && (await save("/answer", { answer: value }))) show(unanswered(at + 1));
  });
  return view;
}

function showOnly(card) {
  for (const part of ["#welcome", "#returning", "#item", "#done"]) $(part).hidden = part !== card;
  for (const part of ["#who", "#progress", "#keys"]) $(part).hidden = card !== "#item" && card !== "#done";
  play([]);
}

function show(index) {
  const { items, answers } = session;
  const item = items[(at = index)];
  const answered = Object.keys(answers).length;
  complain("");
  showOnly(item ? "#item" : "#done");
  Object.assign($("#progress"), { max: items.length, value: answered });
  $("#count").textContent = `${answered} of ${items.length} answered`;
  $("#number").textContent = `Item ${at + 1} of ${items.length}`;
  $("#outcome").textContent = answered < items.length ? `${items.length - answered} left to answer` : "That was all. Thank you.";
  $("#skipped").hidden = answered === items.length;
  $("#bad").hidden = $("#skip").hidden = !item;
  $("#turns").replaceChildren(...(item?.turns ?? []).map(turnView));
  $("#choices").replaceChildren(...(item?.choices ?? []).map((choice, n) => choiceView(item, choice, n + 1)));
  if (item) [$("#question").textContent, $("#hint").textContent] = QUESTIONS[item.question];
  $("#choices").className = item?.question ?? "";
  clearTimeout(pause);
  pause = setTimeout(() => {
    pause = null;
    refresh();
  }, PAUSE_MS);
  showMarking(false);
  scrollTo(0, 0);
  play([...$("#turns").children]);
}

function showMarking(open) {
  const item = current();
  $("#marking").hidden = !open;
  $("#choices").hidden = open;
  $("#note").value = session.marks[item?.key] ?? "";
  $("#unmark").textContent = item?.key in session.marks ? "Remove the mark" : "Cancel";
  $(open ? "#note" : item ? "#question" : "#outcome").focus();
  refresh();
}

function unanswered(from) {
  const index = session.items.findIndex((item, n) => n >= from && item.turns && !(item.key in session.answers));
  return index < 0 ? session.items.length : index;
}

// Go one item back or forward, past those that are held back.
function move(step) {
  let index = at + step;
  while (session.items[index] && !session.items[index].turns) index += step;
  if (!saving && index >= 0 && index <= session.items.length) show(index);
}

// Return whether the cells are on the disk, since the page moves on only then.
async function save(path, cells) {
  if (saving) return false;
  saving = true;
  refresh();
  try {
    const body = JSON.stringify({ rater: session.rater, key: current().key, revision: session.revision, ...cells });
    const { released, ...progress } = await ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const items = session.items.map((item) => released.find((other) => other.key === item.key) ?? item);
    Object.assign(session, progress, { items });
    complain("");
    return true;
  } catch (error) {
    if (error.outOfDate) await start(session.rater, false);
    complain(`Not saved. ${error.message}`);
    return false;
  } finally {
    saving = false;
    refresh();
  }
}

async function start(name, isConfirmed) {
  complain("");
  heard.clear();
  showOnly("#welcome");
  // Kept for this tab alone, so that the next person at this browser is asked for their own name.
  sessionStorage.removeItem("rater");
  session = name ? await ask(`/session?${new URLSearchParams({ rater: name })}`).catch((error) => complain(error.message)) : null;
  if (!session) return $("#name").focus();
  const count = Object.keys(session.answers).length;
  if (isConfirmed || !(count || Object.keys(session.marks).length)) return carryOn();
  showOnly("#returning");
  $("#is-it-you").textContent = `${session.rater} has ${count} answer${count === 1 ? "" : "s"}. Is that you?`;
  $("#is-it-you").focus();
}

function carryOn() {
  sessionStorage.setItem("rater", session.rater);
  $("#name").value = "";
  $("#rater").textContent = session.rater;
  $("#file").textContent = `ratings/${session.rater}.csv`;
  show(unanswered(0));
}

addEventListener("keydown", (event) => {
  if ($("#keys").hidden || event.ctrlKey || event.metaKey || event.altKey) return;
  if (current() && !$("#marking").hidden) return event.key === "Escape" && showMarking(false);
  const turns = [...$("#turns").children];
  const digit = /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key; // on some keyboards a digit needs Shift
  const choice = $("#choices").children[digit - 1];
  const action = {
    " ": () => play(queue.length ? [] : turns),
    r: () => play(turns.slice(-1)),
    b: () => current() && showMarking(true),
    arrowleft: () => move(-1),
    arrowright: () => move(1),
  }[event.key.toLowerCase()] ?? (choice && (() => choice.click()));
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // a held key must not answer item after item
});
audio.addEventListener("playing", () => {
  clearTimeout(stall);
  if ($("#error").textContent === NO_CLIP) complain("");
});
audio.addEventListener("waiting", awaitClip);
audio.addEventListener("error", clipFailed);
audio.addEventListener("ended", () => {
  heard.add(audio.src.split("/").at(-1));
  play(queue.slice(1));
  refresh();
});
$("#welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  start($("#name").value, false);
});
$("#marking").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await save("/mark", { bad: "yes", note: $("#note").value })) showMarking(false);
});
$("#unmark").addEventListener("click", async () => {
  if (!(current().key in session.marks) || (await save("/mark", { bad: "", note: "" }))) showMarking(false);
});
$("#bad").addEventListener("click", () => showMarking($("#marking").hidden));
$("#me").addEventListener("click", carryOn);
$("#not-me").addEventListener("click", () => start(""));
$("#leave").addEventListener("click", () => saving || start(""));
$("#back").addEventListener("click", () => move(-1));
$("#skip").addEventListener("click", () => move(1));
$("#skipped").addEventListener("click", () => show(unanswered(0)));
start(sessionStorage.getItem("rater"), true);
