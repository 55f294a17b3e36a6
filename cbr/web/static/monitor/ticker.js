// A hidden tab's own timers may fire only once a minute. A worker's are not slowed.
setInterval(() => postMessage(null), 500);
