"""Carrying a source's sound into a video that is being written."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import OutputContainer

from tracker.video.frame_times import RESTART_S
from tracker.video.packets import open_container, read_packets
from tracker.video.source import Sound

_RATE = 48_000
_LEAD_S = 2  # a decoder needs some sound before the first that is wanted


class SoundTrack:
    """Encodes the default sound stream afresh, so that it can start and stop at any frame."""

    def __init__(self, sound: Sound, output: OutputContainer, codec: str) -> None:
        self._start_s, self._output = sound.start_s, output
        self._input = open_container(sound.location)
        self._source = max(
            (each for each in self._input.streams.audio if each.codec_context),
            key=lambda each: bool(each.disposition & av.stream.Disposition.default),
        )
        self._layout = "mono" if self._source.codec_context.channels == 1 else "stereo"
        options = {"aac_coder": "fast"} if codec == "aac" else {}
        self._stream: Any = output.add_stream(
            codec, _RATE, options, layout=self._layout, bit_rate=128_000
        )
        self._samples = 0
        self._frames = self._resampled()

    def copy_until(self, time_s: float) -> None:
        while self._samples < time_s * _RATE and (frame := next(self._frames, None)):
            frame.pts, frame.time_base = self._samples, Fraction(1, _RATE)
            self._samples += frame.samples
            self._output.mux(self._stream.encode(frame))

    def finish(self, time_s: float) -> None:
        self.copy_until(time_s)
        self._output.mux(self._stream.encode(None))

    def close(self) -> None:
        self._input.close()

    def _resampled(self) -> Iterator[Any]:
        """From time 0 on, in short pieces, with silence wherever the source has no sound."""
        graph, form = None, None
        for frame in self._decoded():
            if form != (form := (frame.format.name, frame.layout.name, frame.sample_rate)):
                graph = self._graph(frame)
            assert graph is not None
            graph.push(frame)
            yield from _drained(graph)
        if graph is not None:
            graph.push(None)
            yield from _drained(graph)

    def _graph(self, frame: av.AudioFrame) -> Any:
        graph = av.filter.Graph()
        start = round(self._samples * frame.sample_rate / _RATE)
        graph.link_nodes(
            graph.add_abuffer(
                sample_rate=frame.sample_rate,
                format=frame.format.name,
                layout=frame.layout.name,
                time_base=Fraction(1, frame.sample_rate),
            ),
            graph.add("aresample", f"{_RATE}:async=1:first_pts={start}:min_hard_comp=0.02"),
            graph.add("aformat", f"sample_fmts=fltp:channel_layouts={self._layout}"),
            graph.add("asetnsamples", "n=480:p=0"),
            graph.add("abuffersink"),
        ).configure()
        return graph

    def _decoded(self) -> Iterator[av.AudioFrame]:
        """The sound from just before the start, timed from the start."""
        if self._start_s > _LEAD_S and self._input.format.name not in ("mpegts", "mpeg"):
            with suppress(av.FFmpegError):
                self._input.seek(round((self._start_s - _LEAD_S) * av.time_base))
        due, shift, tick = None, -self._start_s, float(self._source.time_base or 0)
        for packet in read_packets(self._input):
            if packet.stream.index != self._source.index:
                continue
            try:
                frames = self._source.codec_context.decode(packet)
            except av.FFmpegError:
                continue
            for frame in frames:
                time = (due or shift) if frame.pts is None else frame.pts * tick + shift
                if due is not None and time < due - RESTART_S:
                    time, shift = due, shift + due - time
                due = time + frame.samples / frame.sample_rate
                if due > 0:
                    frame.pts = round(time * frame.sample_rate)
                    frame.time_base = Fraction(1, frame.sample_rate)
                    yield frame


def _drained(graph: Any) -> Iterator[Any]:
    with suppress(BlockingIOError, EOFError):
        while True:
            yield graph.pull()
