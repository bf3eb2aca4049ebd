// A batch's page: keeps its progress up to date, and loads again whenever a run has ended.

import { pause } from "./live.js";

const batch = document.getElementById("batch");

while (batch.dataset.ended !== batch.dataset.runs) {
  await pause();
  // A redirect means that the comparison is ready.
  const response = await fetch(location.pathname, { redirect: "manual" }).catch(() => null);
  if (!response || response.status >= 500) continue;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("batch");
  if (fresh?.dataset.ended !== batch.dataset.ended) {
    location.reload();
    break;
  }
  batch.querySelector(".live").replaceWith(fresh.querySelector(".live"));
  const states = fresh.querySelectorAll("td .badge");
  batch.querySelectorAll("td .badge").forEach((badge, index) => badge.replaceWith(states[index]));
}
