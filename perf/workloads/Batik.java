package workloads;

import java.io.StringReader;
import java.util.List;
import java.util.stream.Stream;
import org.apache.batik.transcoder.TranscoderException;
import org.apache.batik.transcoder.TranscoderInput;
import org.apache.batik.transcoder.TranscoderOutput;
import org.apache.batik.transcoder.image.PNGTranscoder;

/** Renders SVG with style sheets, gradients and dashed curves to PNG. It has no text, so it needs no fonts. */
final class Batik implements Workload {
    private static final int EXTENT = 256;

    private final List<String> drawings;

    Batik(Size size) {
        Inputs inputs = new Inputs(6);
        drawings = Stream.generate(() -> drawing(inputs)).limit(size.pick(1, 16)).toList();
    }

    private static String drawing(Inputs inputs) {
        StringBuilder svg = new StringBuilder("""
                <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%1$d">
                <style>
                .outline { fill: none; stroke-width: 2; stroke-linejoin: round }
                g > .dashed { fill: none; stroke-dasharray: 5 3 }
                .linear { fill: url(#linear) } .radial { fill: url(#radial); fill-opacity: 0.6 }
                </style>
                <linearGradient id="linear">%2$s</linearGradient><radialGradient id="radial">%2$s</radialGradient>
                """.formatted(EXTENT, "<stop offset='0' stop-color='gold'/><stop offset='1' stop-color='navy'/>"));
        for (int shape = 0; shape < 300; shape++) {
            svg.append("<g transform='translate(%d %d) rotate(%d)'><path class='%s' stroke='#%06x' d='M0 0".formatted(
                    inputs.below(EXTENT), inputs.below(EXTENT), inputs.below(360),
                    inputs.oneOf("outline", "dashed", "linear", "radial"), inputs.below(1 << 24)));
            for (int coordinate = 0; coordinate < 18; coordinate++) {
                svg.append(coordinate % 6 == 0 ? 'C' : ' ').append(inputs.below(60));
            }
            svg.append("z'/></g>");
        }
        return svg.append("</svg>").toString();
    }

    @Override
    public void iterate(Checksum checksum) throws TranscoderException {
        for (String drawing : drawings) {
            TranscoderInput input = new TranscoderInput(new StringReader(drawing));
            input.setURI("file:/drawing.svg"); // The style sheet needs a base URI; nothing is read from it.
            new PNGTranscoder().transcode(input, new TranscoderOutput(checksum));
        }
    }
}
