package workloads;

import java.io.StringReader;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.transform.Templates;
import javax.xml.transform.stream.StreamResult;
import javax.xml.transform.stream.StreamSource;
import org.apache.xalan.processor.TransformerFactoryImpl;

/** Turns XML catalogues into HTML with one shared stylesheet, from several threads. */
final class Xalan implements Workload {
    private final Templates stylesheet;
    private final List<String> catalogues;

    Xalan(Size size) throws Exception {
        stylesheet = new TransformerFactoryImpl().newTemplates(source(Inputs.resource("catalogue.xsl")));
        Inputs inputs = new Inputs(4);
        catalogues = Stream.generate(() -> catalogue(inputs)).limit(size.pick(8, 160)).toList();
    }

    private static String catalogue(Inputs inputs) {
        StringBuilder xml = new StringBuilder("<catalogue>");
        for (int id = 0; id < 100; id++) {
            xml.append("""
                    <book id="b%d" shelf="s%d" price="%d" see="b%d">
                    <title>%s</title><summary>%s <em>%s</em> &amp; %s</summary></book>
                    """.formatted(id, inputs.below(8), inputs.below(9000), inputs.below(100),
                    inputs.words(3), inputs.words(12), inputs.word(), inputs.words(8)));
        }
        return xml.append("</catalogue>").toString();
    }

    private static StreamSource source(String xml) {
        return new StreamSource(new StringReader(xml));
    }

    @Override
    public void iterate(Checksum checksum) throws Exception {
        Parallel.forEach(catalogues, checksum,
                (xml, html) -> stylesheet.newTransformer().transform(source(xml), new StreamResult(html)));
    }
}
