/**
 * Has `getDisplayMedia` give four coloured quadrants and a clock.
 * @param {number} width
 * @param {number} height
 * @param {number} rate frames a second
 */
(width, height, rate) => {
  if (!navigator.mediaDevices) return;
  navigator.mediaDevices.getDisplayMedia = async () => {
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const draw = () => {
      ["red", "lime", "blue", "yellow"].forEach((colour, at) => {
        pen.fillStyle = colour;
        pen.fillRect(((at % 2) * width) / 2, ((at >> 1) * height) / 2, width / 2, height / 2);
      });
      Object.assign(pen, { fillStyle: "white", font: `${height / 16}px monospace` });
      pen.fillText(new Date().toISOString(), height / 32, height / 10);
    };
    draw();
    const stream = canvas.captureStream(rate);
    const timer = setInterval(() => (stream.active ? draw() : clearInterval(timer)), 1000 / rate);
    return stream;
  };
};
