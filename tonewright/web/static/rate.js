"use strict";
const $ = (selector) => document.querySelector(selector);
const copy = (template) => $(template).content.firstElementChild.cloneNode(true);
const QUESTIONS = {
  emotion: ["Which emotion is in the voice?", "Go by how it sounds, whatever the words say."],
  naturalness: ["How natural does the speech sound?", "Judge the voice against a person speaking, not what it says."],
  grade: ["Which line fits the last reply?", "Judge its words and its tone, as an answer to what came before."],
};
const ROLES = { user: "Speaker", assistant: "Reply", tool: "Tool" };
const audio = $("audio");
let session = null; // rater, items and answers
let at = 0;
let queue = []; // the turns still to play, the playing one first
let saving = false;

function complain(message) {
  $("#error").textContent = message;
  $("#error").hidden = !message;
}

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Start `tonewright rate` again, and open the address that it prints.");
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  complain("");
  return body;
}

function play(turns) {
  queue = turns.filter((turn) => turn.dataset.clip);
  for (const turn of $("#turns").children) turn.classList.toggle("playing", turn === queue[0]);
  if (!queue.length) return audio.pause();
  audio.src = `/clip/${queue[0].dataset.clip}`;
  // After a reload, a browser plays nothing until a key is pressed.
  audio.play().catch((error) => error.name === "NotAllowedError" && play([]));
}

function turnView({ role, text, clip }) {
  const view = copy("#turn");
  const button = view.querySelector("button");
  view.dataset.clip = clip ?? "";
  view.querySelector(".role").textContent = ROLES[role];
  view.querySelector(".said").textContent = text;
  button.disabled = !clip;
  button.ariaLabel = `Play or stop: ${ROLES[role]}`;
  button.addEventListener("click", () => play(queue[0] === view ? [] : [view]));
  return view;
}

function choiceView(item, [value, wording], number) {
  const view = copy("#choice");
  view.querySelector("kbd").textContent = number;
  view.querySelector("span").textContent = wording;
  view.ariaPressed = session.answers[item.key] === value;
  view.addEventListener("click", () => answer(item, value));
  return view;
}

function show(index) {
  const { items, answers } = session;
  at = Math.max(0, Math.min(index, items.length));
  const item = items[at];
  const answered = Object.keys(answers).length;
  Object.assign($("#progress"), { max: items.length, value: answered });
  $("#count").textContent = `${answered} of ${items.length} answered`;
  $("#outcome").textContent = answered < items.length ? `You skipped ${items.length - answered}` : "That was all. Thank you.";
  $("#skipped").hidden = answered === items.length;
  $("#item").hidden = !item;
  $("#done").hidden = Boolean(item);
  $("#turns").replaceChildren(...(item?.turns ?? []).map(turnView));
  $("#choices").replaceChildren(...(item?.choices ?? []).map((choice, n) => choiceView(item, choice, n + 1)));
  if (item) [$("#question").textContent, $("#hint").textContent] = QUESTIONS[item.question];
  $("#choices").className = item?.question ?? "";
  play([...$("#turns").children]);
}

function unanswered(from) {
  const index = session.items.findIndex((item, n) => n >= from && !(item.key in session.answers));
  return index < 0 ? session.items.length : index;
}

// The page moves on only once the answer is on the disk.
async function answer(item, value) {
  if (saving) return;
  saving = true;
  try {
    const body = JSON.stringify({ rater: session.rater, key: item.key, answer: value });
    await ask("/answer", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    session.answers[item.key] = value;
    show(unanswered(session.items.indexOf(item) + 1));
  } catch (error) {
    complain(`Not saved. ${error.message}`);
  } finally {
    saving = false;
  }
}

async function start(name) {
  session = null;
  play([]);
  try {
    if (name) session = await ask(`/session?${new URLSearchParams({ rater: name })}`);
  } catch (error) {
    complain(error.message);
  }
  // Kept for this tab alone, so that the next person at this browser is asked for their own name.
  sessionStorage.setItem("rater", session?.rater ?? "");
  for (const part of ["#who", "#progress", "#item", "#done", "#keys"]) $(part).hidden = !session;
  $("#welcome").hidden = Boolean(session);
  if (!session) return $("#name").focus();
  $("#name").blur();
  $("#name").value = "";
  $("#rater").textContent = session.rater;
  $("#file").textContent = `ratings/${session.rater}.csv`;
  show(unanswered(0));
}

addEventListener("keydown", (event) => {
  if (!session || event.ctrlKey || event.metaKey || event.altKey) return;
  const turns = [...$("#turns").children];
  const digit = /^Digit(\d)$/.exec(event.code)?.[1] ?? event.key; // on some keyboards a digit needs Shift
  const choice = $("#choices").children[digit - 1];
  const action = {
    " ": () => play(queue.length ? [] : turns),
    r: () => play(turns.slice(-1)),
    arrowleft: () => show(at - 1),
    arrowright: () => show(at + 1),
  }[event.key.toLowerCase()] ?? (choice && (() => choice.click()));
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action(); // a held key must not answer clips unheard
});
audio.addEventListener("ended", () => play(queue.slice(1)));
audio.addEventListener("error", () => {
  play([]);
  complain("This clip cannot be played. If the server is still running, skip it.");
});
$("#welcome").addEventListener("submit", (event) => {
  event.preventDefault();
  start($("#name").value);
});
$("#leave").addEventListener("click", () => saving || start(""));
$("#back").addEventListener("click", () => show(at - 1));
$("#skip").addEventListener("click", () => show(at + 1));
$("#skipped").addEventListener("click", () => show(unanswered(0)));
start(sessionStorage.getItem("rater"));
