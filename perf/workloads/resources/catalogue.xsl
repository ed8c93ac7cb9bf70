<?xml version="1.0"?>
<!-- Groups books by shelf, sorts them, and follows their cross-references. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="html" encoding="UTF-8"/>
  <xsl:key name="shelf" match="book" use="@shelf"/>
  <xsl:key name="book" match="book" use="@id"/>

  <xsl:template match="/catalogue">
    <html><body>
      <xsl:for-each select="book[generate-id() = generate-id(key('shelf', @shelf)[1])]">
        <xsl:sort select="@shelf"/>
        <h2><xsl:value-of select="concat(@shelf, ': ', sum(key('shelf', @shelf)/@price))"/></h2>
        <table>
          <xsl:apply-templates select="key('shelf', @shelf)">
            <xsl:sort select="@price" data-type="number" order="descending"/>
          </xsl:apply-templates>
        </table>
      </xsl:for-each>
    </body></html>
  </xsl:template>

  <xsl:template match="book">
    <tr id="{@id}" class="row{position() mod 2}">
      <td><xsl:number/></td>
      <td><xsl:value-of select="translate(title, 'aeiou', 'AEIOU')"/></td>
      <td><xsl:value-of select="format-number(@price div 100, '#,##0.00')"/></td>
      <td><xsl:apply-templates select="summary"/></td>
      <td><a href="#{@see}"><xsl:value-of select="key('book', @see)/title"/></a></td>
      <td><xsl:value-of select="count(following-sibling::book[@price &gt; current()/@price][position() &lt; 4])"/></td>
    </tr>
  </xsl:template>

  <xsl:template match="em"><i><xsl:apply-templates/></i></xsl:template>
</xsl:stylesheet>
