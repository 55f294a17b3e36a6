// The alarm's sound, and its button.
const EVERY_MS = 1500;

export function alarmSound(button) {
  const audio = new AudioContext(), volume = new GainNode(audio, { gain: 0.15 });
  volume.connect(audio.destination);
  let muted = false, last = -Infinity;
  const on = () => !muted && audio.state === "running";
  const label = () => {
    button.textContent = on() ? "Sound is on: mute" : "Sound is off: turn on";
    button.classList.toggle("warn", !on());
  };
  // Browsers play nothing until the page has been touched.
  document.addEventListener("click", ({ target }) => {
    if (target === button) muted = on();
    audio.resume().then(label);
  });
  audio.addEventListener("statechange", label);
  button.hidden = false;
  label();
  return () => {
    if (!on() || performance.now() - last < EVERY_MS) return;
    last = performance.now();
    for (const [start, frequency] of [[0, 880], [0.3, 660]]) {
      const tone = new OscillatorNode(audio, { type: "square", frequency });
      tone.addEventListener("ended", () => tone.disconnect());
      tone.connect(volume);
      tone.start(audio.currentTime + start);
      tone.stop(audio.currentTime + start + 0.25);
    }
  };
}
