// The order box's microphone: one click records, the next puts the words into the box.
"use strict";

(() => {
  const button = byId("microphone");
  const show = (label, busy = false) => Object.assign(button, { textContent: label, disabled: busy });
  const words = button.dataset;
  let recorder = null;

  async function record() {
    const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
    const pieces = [];
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = (event) => pieces.push(event.data);
    recorder.onstop = () => {
      stream.getTracks().forEach((track) => track.stop());
      recorder = null;
      show(words.transcribing, true);
      transcribe(new Blob(pieces)).catch(fail).finally(() => show(words.dictate));
    };
    recorder.start();
    show(words.stop);
  }

  async function transcribe(audio) {
    const body = new FormData();
    body.set("audio", audio);
    body.set("csrfmiddlewaretoken", button.form.csrfmiddlewaretoken.value);
    const response = await fetch(button.dataset.url, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    const box = byId("order-text");
    box.value = `${box.value} ${(await response.json()).text}`.trim();
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.focus();
  }

  const fail = (error) => toast(`${words.failed} ${error.message}`, "failed");

  button.hidden = !(navigator.mediaDevices && window.MediaRecorder);
  button.addEventListener("click", () => (recorder ? recorder.stop() : record().catch(fail)));
})();
