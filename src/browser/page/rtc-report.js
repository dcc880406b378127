/**
 * All that rtc.js knows, with the details of one connection. Null if the document has no monitor.
 * @param {number} id
 */
(id) => {
  const of = (/** @type {string} */ name) => Reflect.get(window, `__cdpst_rtc_${name}`);
  if (!of("initialized")) return null;
  /** @type {RTCPeerConnection | undefined} */
  const selected = of("connections").get(id);
  const tracks = (
    /** @type {string} */ way,
    /** @type {{track: MediaStreamTrack?}[]} */ ends = [],
  ) => ends.flatMap(({ track }) => (track ? `${way} ${track.kind}: ${track.readyState}` : []));
  return {
    states: [...of("connections").values()].map((each) => each.connectionState),
    channels: [...of("datachannels").values()].flatMap((each) => [...each.keys()]),
    codecs: [...of("stats").values()]
      .flat()
      .flatMap((each) => (each.type === "codec" ? each.mimeType : [])),
    events: of("events").flatMap((/** @type {any} */ each) =>
      each.id === id ? `${each.timestamp} ${each.type} ${each.state}` : [],
    ),
    sdp: of("sdp").get(id),
    ice: of("ice").get(id),
    tracks: [
      ...tracks("send", selected?.getSenders()),
      ...tracks("recv", selected?.getReceivers()),
    ],
    stats: of("stats").get(id),
  };
};
