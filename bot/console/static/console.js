// Keeps the parts of a page that are marked `data-live` up to date, and the text of a `data-draft` form across Back
// and a reload. Every page works without it.

const REFRESH_MILLISECONDS = 2000;

// Each form has a new `once` whenever it is rendered, which is no change.
const contents = (element) => element.innerHTML.replace(/name="once" value="\w+"/g, "");
const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part, contents(part)]));
let isPressing = false;

function update(part, fresh) {
  if (!fresh || contents(fresh) === shown.get(part) || isPressing) return;
  shown.set(part, contents(fresh));
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const opened = [...part.querySelectorAll("details[open][id]")].map((details) => details.id);
  part.replaceChildren(...fresh.childNodes);
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  if (focused) {
    const isSame = (other) => other.textContent === focused.textContent && other.href === focused.href && other.value === focused.value;
    [...part.querySelectorAll(focused.tagName)].find(isSame)?.focus({ preventScroll: true });
  }
}

async function refresh() {
  if (!document.hidden) {
    const response = await fetch(location.href).catch(() => null);
    const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
    const stale = document.getElementById("stale");
    stale.hidden = Boolean(response?.ok);
    if (response?.status === 404) {
      // What the page shows has been erased. Only what is being typed stays.
      stale.textContent = (page.getElementById("problem") ?? page.querySelector(".note"))?.textContent ?? stale.textContent;
      for (const part of shown.keys()) part.replaceChildren();
      return;
    }
    for (const part of shown.keys()) update(part, page.getElementById(part.id));
  }
  setTimeout(refresh, REFRESH_MILLISECONDS);
}

function keepDraft(form) {
  const key = `draft ${form.getAttribute("action")}`;
  const fields = [...form.querySelectorAll("textarea, [data-version]")];
  const stored = () => JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const store = () => {
    const values = Object.fromEntries(fields.map((field) => [field.name, field.value]));
    sessionStorage.setItem(key, JSON.stringify({ ...stored(), ...values }));
  };
  const hasAnswered = new URLSearchParams(location.search).has("note") && sessionStorage.getItem("sent") === key;
  if (hasAnswered) {
    sessionStorage.removeItem("sent");
    store();
  }
  for (const field of fields) field.value = stored()[field.name] ?? field.value;
  form.addEventListener("input", store);
  form.addEventListener("submit", () => {
    store();
    sessionStorage.setItem("sent", key);
  });
  form.querySelector("[data-discard]")?.addEventListener("click", () => sessionStorage.removeItem(key));
}

// A form that has led to another page with a note has been carried out, and its draft is no longer needed.
function dropSentDraft() {
  const key = sessionStorage.getItem("sent");
  if (key && document.querySelector(".note.done")) {
    sessionStorage.removeItem(key);
    sessionStorage.removeItem("sent");
  }
}

document.querySelectorAll("form[data-draft]").forEach(keepDraft);
dropSentDraft();
document.querySelector("form[action='/logout']")?.addEventListener("submit", () => sessionStorage.clear());
addEventListener("pointerdown", () => (isPressing = true));
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (isPressing = false));
if (shown.size) setTimeout(refresh, REFRESH_MILLISECONDS);
