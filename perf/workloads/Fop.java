package workloads;

import java.io.ByteArrayOutputStream;
import java.io.StringReader;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Date;
import java.util.regex.Pattern;
import javax.xml.transform.TransformerFactory;
import javax.xml.transform.sax.SAXResult;
import javax.xml.transform.stream.StreamSource;
import org.apache.fop.apps.FOUserAgent;
import org.apache.fop.apps.FopFactory;
import org.apache.fop.apps.MimeConstants;

/** Lays out justified text and tables as a PDF. The standard PDF fonts keep it apart from the system's. */
final class Fop implements Workload {
    /** The file identifier and the metadata's date come from the clock. */
    private static final Pattern VOLATILE = Pattern.compile("/ID \\[[^\\]]*\\]|<xmp:MetadataDate>[^<]*");

    private final FopFactory factory = FopFactory.newInstance(URI.create("file:/"));
    private final String document;

    Fop(Size size) {
        Inputs inputs = new Inputs(5);
        StringBuilder xml = new StringBuilder("""
                <root xmlns="http://www.w3.org/1999/XSL/Format"><layout-master-set>
                <simple-page-master master-name="a4" page-width="210mm" page-height="297mm" margin="20mm">
                <region-body/></simple-page-master></layout-master-set>""");
        for (int chapter = size.pick(4, 60); chapter > 0; chapter--) {
            xml.append("<page-sequence master-reference='a4'><flow flow-name='xsl-region-body'>");
            for (int section = 0; section < 8; section++) {
                appendSection(xml, inputs);
            }
            xml.append("</flow></page-sequence>");
        }
        document = xml.append("</root>").toString();
    }

    private static void appendSection(StringBuilder xml, Inputs inputs) {
        xml.append("""
                <block font-size="16pt" font-weight="bold" keep-with-next="always">%s</block>
                <block text-align="justify" font-family="serif" space-after="6pt">%s
                <inline font-style="italic">%s</inline> %s (page <page-number/>)</block>
                <table table-layout="fixed" width="100%%">
                <table-column column-width="50mm" number-columns-repeated="3"/><table-body>
                """.formatted(inputs.words(3), inputs.words(80), inputs.words(5), inputs.words(60)));
        for (int row = 0; row < 4; row++) {
            xml.append("<table-row>");
            for (int column = 0; column < 3; column++) {
                xml.append("<table-cell border='0.5pt solid black' padding='2pt'><block>");
                xml.append(inputs.words(1 + inputs.below(6))).append("</block></table-cell>");
            }
            xml.append("</table-row>");
        }
        xml.append("</table-body></table>");
    }

    @Override
    public void iterate(Checksum checksum) throws Exception {
        FOUserAgent agent = factory.newFOUserAgent();
        agent.setCreationDate(new Date(0));
        agent.getEventBroadcaster().addEventListener(event -> checksum.add(event.getEventID()));
        ByteArrayOutputStream pdf = new ByteArrayOutputStream();
        SAXResult formatter = new SAXResult(agent.newFop(MimeConstants.MIME_PDF, pdf).getDefaultHandler());
        TransformerFactory.newDefaultInstance()
                .newTransformer()
                .transform(new StreamSource(new StringReader(document)), formatter);
        checksum.add(VOLATILE.matcher(pdf.toString(StandardCharsets.ISO_8859_1)).replaceAll(""));
    }
}
