"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];

for (const player of all(".player")) {
  const audio = player.querySelector("audio");
  const wave = player.querySelector(".wave");
  const seconds = Number(player.dataset.seconds);
  const draw = () => {
    player.classList.toggle("playing", !audio.paused);
    wave.style.setProperty("--played", `${audio.ended ? 0 : (100 * audio.currentTime) / seconds}%`);
    if (!audio.paused) requestAnimationFrame(draw);
  };
  audio.addEventListener("play", () => {
    for (const other of all("audio")) if (other !== audio) other.pause();
    draw();
  });
  player.querySelector("button").addEventListener("click", () => (audio.paused ? audio.play() : audio.pause()));
  wave.addEventListener("click", (event) => {
    const box = wave.getBoundingClientRect();
    audio.currentTime = (seconds * (event.clientX - box.left)) / box.width;
    audio.play();
  });
}

const search = document.querySelector("#search");
// Case, accents, the form of a quotation mark or dash, and "_" for a space make no difference to a search.
const folded = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase()
    .replace(/[‘’ʼ`]/g, "'").replace(/[“”"]/g, " ").replace(/[‐-―]/g, "-").replace(/[\s_]+/g, " ");
const SEARCHED = "header, .said, .transcript, .why, .refused, .situation, .drawn dd, .under .chip, .question, pre";
const rows = all("article").map((card) => ({
  card,
  facets: JSON.parse(card.dataset.facets),
  text: folded([...card.querySelectorAll(SEARCHED)].map((part) => part.textContent).join(" ")),
}));
// A Latin term must start a word, so that "male" does not find "female".
const pattern = (term) => new RegExp((/^[a-z]/.test(term) ? "(?<![a-z])" : "") + term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));

function filter() {
  const chosen = all(".filters select").filter((select) => select.value);
  const terms = folded(search.value).split(" ").map(pattern);
  for (const { card, facets, text } of rows) {
    card.hidden = !terms.every((term) => term.test(text)) || chosen.some((select) => facets[select.name] !== select.value);
    if (card.hidden) for (const audio of card.querySelectorAll("audio")) audio.pause();
  }
  const shown = rows.filter(({ card }) => !card.hidden).length;
  document.querySelector("#shown").textContent = `${shown} of ${rows.length}`;
  document.querySelector("#nothing").hidden = shown > 0;
}
document.querySelector(".filters").addEventListener("input", filter);
addEventListener("pageshow", filter); // a reload may restore the filters
