"""The building blocks of simulated vibration: tones, rushing noise and impacts."""

import zlib

import numpy as np

from cbr.simulate.vibration_machine import SimulatedMachine

MODES = 6


class Run:
    """One run of a machine. Levels are RMS, in dB against the machine's background noise.

    `build` draws what stays the same from run to run, and `rng` what does not.
    """

    def __init__(self, machine: SimulatedMachine, rate: int, seconds: float, seed: int) -> None:
        self.machine, self.rate = machine, rate
        identity = zlib.crc32(machine.name.encode())
        self.build = np.random.default_rng(identity)
        self.rng = np.random.default_rng([identity, seed])
        self.time = np.arange(round(rate * seconds)) / rate
        self.hz = np.fft.rfftfreq(len(self.time), 1 / rate)
        self.shaft = machine.rpm / 60
        wander = 2e-4 * np.sin(2 * np.pi * self.rng.uniform(0.1, 0.5) * self.time)
        self.turns = self.shaft * np.cumsum(1 + wander) / rate
        modes = np.exp(self.build.uniform(np.log(200), np.log(5000), MODES))
        self.structure = 0.3 + sum(
            self._mode(hz, 0.06) * self.build.uniform(0.1, 1) for hz in modes
        )
        self.ringing = self._mode(machine.resonance, self.build.uniform(0.03, 0.1))

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def wave(self, order: float) -> np.ndarray:
        cycles = (order * self.turns + self.rng.random()) % 1
        return np.cos(2 * np.pi * cycles.astype(np.float32))

    def tone(self, order: float, level: float) -> np.ndarray:
        heard = order * self.shaft < 0.45 * self.rate
        return self.wave(order) * (heard * 2**0.5 * 10 ** (level / 20))

    def hum(self, hz: float, level: float) -> np.ndarray:
        """A tone that does not follow the shaft."""
        heard = hz < 0.45 * self.rate
        cycles = (hz * self.time + self.rng.random()) % 1
        return np.cos(2 * np.pi * cycles.astype(np.float32)) * (heard * 2**0.5 * 10 ** (level / 20))

    def harmonics(self, order: float, count: int, level: float, fall: float) -> np.ndarray:
        """Each harmonic about `fall` dB below the one before."""
        levels = level - fall * np.arange(count) + self.rng.normal(0, 2, count)
        return np.sum([self.tone(k * order, one) for k, one in enumerate(levels, 1)], axis=0)

    def noise(self, response: np.ndarray, level: float) -> np.ndarray:
        return self._through(self.rng.standard_normal(len(self.time)), response, level)

    def impacts(
        self,
        order: float,
        level: float,
        jitter: float,
        load_order: float = 0.0,
        load_depth: float = 0.0,
    ) -> np.ndarray:
        """Blows that ring the resonance, `order` times a turn.

        Each interval is off by `jitter` of itself, and the errors add up, as slip does. The blows
        weaken by up to `load_depth` as their source leaves the load, `load_order` times a turn.
        """
        count = int(order * self.turns[-1]) + 2
        at = (np.cumsum(self.rng.normal(1, jitter, count)) - self.rng.random()) / order
        at = at[at < self.turns[-1]]
        load = np.cos(2 * np.pi * (load_order * at + self.rng.random()))
        force = 1 - load_depth + load_depth * ((1 + load) / 2) ** self.between(1, 3)
        blows = np.zeros(len(self.time))
        blows[np.searchsorted(self.turns, at)] = force * self.rng.lognormal(0, 0.2, len(at))
        return self._through(blows, self.ringing + 0.1 * self.structure, level)

    def _mode(self, hz: float, damping: float) -> np.ndarray:
        """Acceleration per unit force of one mode of vibration."""
        ratio = self.hz / hz
        return -(ratio**2) / (1 - ratio**2 + 2j * damping * ratio)

    def _through(self, force: np.ndarray, response: np.ndarray, level: float) -> np.ndarray:
        motion = np.fft.irfft(np.fft.rfft(force - force.mean()) * response, len(force))
        return motion * 10 ** (level / 20) / (motion.std() or 1)
