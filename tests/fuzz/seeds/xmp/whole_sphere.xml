<rdf:RDF><rdf:Description><GPano:ProjectionType xmlns:GPano="g">equirectangular</GPano:ProjectionType></rdf:Description></rdf:RDF>
