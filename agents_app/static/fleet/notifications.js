// Browser notifications. Each refresh of a page brings the latest news, and one tab tells of it.
"use strict";

const NOTIFY_SINCE = "fleet-notify-since";
const IN_FRONT = "fleet-in-front";
const DAY = 86_400_000;

function notificationState() {
  if (!window.Notification || !navigator.locks) return "unsupported";
  if (Notification.permission === "denied") return "denied";
  return Notification.permission === "granted" && localStorage.getItem(NOTIFY_SINCE) ? "on" : "off";
}

function showNotificationState() {
  const state = notificationState();
  for (const part of document.querySelectorAll("#notifications [data-when]")) {
    part.hidden = part.dataset.when !== state;
  }
}

on("click", async ({ target }) => {
  if (!target.matches("[data-notify]")) return;
  const wanted = target.dataset.notify === "on" && (await Notification.requestPermission()) === "granted";
  if (wanted) localStorage.setItem(NOTIFY_SINCE, Date.now());
  else localStorage.removeItem(NOTIFY_SINCE);
  showNotificationState();
  document.querySelector("[data-notify]:not([hidden])")?.focus();
});

// The tab in front holds a lock that the others can see. It goes with the tab, also in a crash.

let leaveFront = () => {};

function noteFocus() {
  leaveFront();
  if (!document.hasFocus()) return;
  const left = new Promise((resolve) => (leaveFront = resolve));
  navigator.locks?.request(IN_FRONT, { mode: "shared" }, () => left);
}

async function isCockpitInFront() {
  const { held } = await navigator.locks.query();
  return document.hasFocus() || held.some((lock) => lock.name === IN_FRONT);
}

// Of all tabs, only one can add a key to IndexedDB. localStorage would let two win.

let toldNews;

function openToldNews() {
  const request = indexedDB.open("fleet-news");
  request.onupgradeneeded = () => request.result.createObjectStore("told");
  return new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
}

async function claimNews(moment, id) {
  const transaction = (await (toldNews ??= openToldNews())).transaction("told", "readwrite");
  transaction.objectStore("told").delete(IDBKeyRange.upperBound([Date.now() - DAY]));
  transaction.objectStore("told").add(true, [moment, id]);
  return new Promise((resolve) => {
    transaction.oncomplete = () => resolve(true);
    transaction.onabort = () => resolve(false);
  });
}

async function tellNews(item) {
  const moment = Date.parse(item.value);
  if (moment < localStorage.getItem(NOTIFY_SINCE)) return;
  if (!(await claimNews(moment, item.id)) || (await isCockpitInFront())) return;
  const notification = new Notification(item.title, { body: item.textContent, lang: language });
  notification.onclick = () => {
    notification.close();
    openNews(item.dataset.url);
  };
}

// A page with half-typed text stays as it is.
function openNews(url) {
  const fields = [...document.querySelectorAll("textarea, input[type=text]")];
  if (fields.some((field) => field.value !== field.defaultValue) && window.open(url)) return;
  window.focus();
  location.assign(url);
}

const seenNews = new WeakSet();

on("fleet:refreshed", () => {
  if (notificationState() !== "on") return;
  for (const item of byId("news").children) {
    if (!seenNews.has(item)) tellNews(item);
    seenNews.add(item);
  }
});

for (const name of ["focus", "blur", "pageshow"]) window.addEventListener(name, noteFocus);
window.addEventListener("pagehide", () => leaveFront());
showNotificationState();
