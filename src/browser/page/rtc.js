// The monitor of `rtc-inject`. It runs in the page's own world, where scripts read its globals.
(() => {
  if ("__cdpst_rtc_initialized" in window || !window.RTCPeerConnection) return;
  /** @type {Record<string, any>} */
  const monitor = {
    initialized: true,
    events: [],
    connections: new Map(),
    datachannels: new Map(),
    stats: new Map(),
    sdp: new Map(),
    ice: new Map(),
  };
  for (const [name, value] of Object.entries(monitor))
    Object.assign(window, { [`__cdpst_rtc_${name}`]: value });

  const STATES = /** @type {const} */ ({
    connectionstatechange: "connectionState",
    iceconnectionstatechange: "iceConnectionState",
    icegatheringstatechange: "iceGatheringState",
    signalingstatechange: "signalingState",
  });

  /** @param {RTCPeerConnection} connection */
  function watch(connection) {
    const id = monitor.connections.size;
    const [channels, sdp] = [new Map(), { local: "", remote: "" }];
    /** @type {{local: string[], remote: string[]}} */
    const ice = { local: [], remote: [] };
    monitor.connections.set(id, connection);
    monitor.datachannels.set(id, channels);
    monitor.sdp.set(id, sdp);
    monitor.ice.set(id, ice);
    for (const [type, property] of Object.entries(STATES)) {
      connection.addEventListener(type, () =>
        monitor.events.push({ id, type, state: connection[property], timestamp: Date.now() }),
      );
    }
    connection.addEventListener("datachannel", ({ channel }) =>
      channels.set(channel.label, channel),
    );
    connection.addEventListener("icecandidate", ({ candidate }) => {
      if (candidate?.candidate) ice.local.push(candidate.candidate);
    });

    /**
     * @param {"createDataChannel" | "setLocalDescription" | "setRemoteDescription" | "addIceCandidate"} method
     * @param {(argument: any, result: any) => void} note
     */
    const after = (method, note) => {
      const wrapped = (/** @type {any[]} */ ...all) => {
        const result = Reflect.apply(Object.getPrototypeOf(connection)[method], connection, all);
        note(all[0], result);
        return result;
      };
      Object.defineProperty(connection, method, {
        value: wrapped,
        writable: true,
        configurable: true,
      });
    };
    after("createDataChannel", (_, channel) => channels.set(channel.label, channel));
    after("setRemoteDescription", (description) => {
      sdp.remote = description?.sdp ?? "";
    });
    after("setLocalDescription", async (description, done) => {
      // Without an argument, the connection makes the description itself.
      if (!description?.sdp) await done.catch(() => {});
      sdp.local = description?.sdp || (connection.localDescription?.sdp ?? "");
    });
    after("addIceCandidate", (candidate) => {
      if (candidate?.candidate) ice.remote.push(candidate.candidate);
    });

    const timer = setInterval(async () => {
      if (connection.connectionState === "closed") return clearInterval(timer);
      /** @type {object[]} */
      const records = [];
      (await connection.getStats()).forEach((record) => void records.push(record));
      monitor.stats.set(id, records);
    }, 1000);
  }

  window.RTCPeerConnection = new Proxy(RTCPeerConnection, {
    construct(target, all, newTarget) {
      const connection = Reflect.construct(target, all, newTarget);
      watch(connection);
      return connection;
    },
  });
})();
